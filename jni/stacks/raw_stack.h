/* A stack that one thread takes, cheaply and without running Java code, for another to describe later. */
#ifndef JFRC_STACKS_RAW_STACK_H
#define JFRC_STACKS_RAW_STACK_H

#include "jni/jdk/frames.h"
#include "jni/jdk/jvm.h"

/* Empty, with room for the stack depth. NULL when out of memory, here and below. */
struct jfrc_raw_stack *jfrc_raw_stack_create(void);

/* The calling thread's, after jfrc_stacks_prepare(). NULL also if it has no frames. */
struct jfrc_raw_stack *jfrc_raw_stack_take(const struct jfrc_jvm *jvm, JNIEnv *env);

/* Another thread's, which JVMTI stops at a safepoint. */
struct jfrc_raw_stack *jfrc_raw_stack_ask(const struct jfrc_jvm *jvm, jthread thread);

/*
 * 0 for NULL. A broken stack ends in the frame jfrcore.failedWalk, and a method whose class has been
 * unloaded since reads as jfrcore.unloadedMethod. Runs Java code. Call inside an open event.
 */
jfrc_ref jfrc_raw_stack_ref(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_raw_stack *stack);

#endif
