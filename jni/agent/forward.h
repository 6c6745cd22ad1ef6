/*
 * The rewrite of jdk.jfr.internal.JVM.
 *
 * The JIT replaces calls of some of its natives with HotSpot's own code, whatever they are bound to,
 * and the VM binds registerNatives() itself. Plain Java methods that call our helper escape both.
 */
#ifndef JFRC_JNI_AGENT_FORWARD_H
#define JFRC_JNI_AGENT_FORWARD_H

#include "jni/classfile/classfile.h"

/* Has this been done to `file` already, by another copy of the library? */
bool jfrc_jvm_class_is_forwarded(const struct jfrc_classfile *file);

/* The name and descriptor of a native that we cannot serve, for the caller to free; or NULL. */
char *jfrc_jvm_class_find_unknown_native(const struct jfrc_classfile *file);

/* With `shares_clock`, counterTime() is left to the JIT: see hotspot/recorder.h. */
void jfrc_jvm_class_forward(struct jfrc_classfile *file, const char *writer_class, bool shares_clock);

#endif
