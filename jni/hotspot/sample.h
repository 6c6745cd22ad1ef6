/*
 * Walks a stack that is not at a safepoint: of a thread that a signal has interrupted anywhere in Java, or
 * of another thread that is in native code. Signal-safe. Needs jfrc_hotspot_is_known().
 *
 * The top frame may be half built, or a stub's, so its caller is a guess. No pointer that a guess leads to is
 * trusted: it must lie in the stack or the code cache, or the kernel must say that it can be read. A
 * method counts only if its jmethodID leads back to it, so the ids must have been made beforehand.
 */
#ifndef JFRC_JNI_HOTSPOT_SAMPLE_H
#define JFRC_JNI_HOTSPOT_SAMPLE_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "jni/jdk/frames.h"

/* Does this kernel tell readable addresses from others? */
bool jfrc_hotspot_can_sample(void);

/* `thread` is the calling JavaThread, which is in Java. */
void jfrc_hotspot_sample_self(const char *thread, const ucontext_t *context, struct jfrc_raw_stack *stack);

/* `thread` must not exit meanwhile. False if it is not in a native method, or has left it since. */
bool jfrc_hotspot_sample_native(const char *thread, struct jfrc_raw_stack *stack);

/* `thread` is the calling one, and C code that it runs returns to that frame. False if it is none of Java's.
 */
bool jfrc_hotspot_sample_caller(const char *thread, uintptr_t pc, uintptr_t sp, uintptr_t fp,
                                struct jfrc_raw_stack *stack);

/* From where it left Java, whether for native code or the VM. False if it has not, or has come back since. */
bool jfrc_hotspot_sample_last_frame(const char *thread, bool is_caller, struct jfrc_raw_stack *stack);

#endif
