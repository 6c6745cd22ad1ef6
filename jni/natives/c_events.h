/* The event types and threads of jfrcore.h, as the JVM sees them. These serve a jfrc_controller. */
#ifndef JFRC_JNI_NATIVES_C_EVENTS_H
#define JFRC_JNI_NATIVES_C_EVENTS_H

#include <jni.h>

#include "jfr/runtime/process.h"

/*
 * Makes a Java event type for each C type that has none. Does nothing unless jfrcore has taken over. False if
 * this thread cannot reach the front end.
 */
bool jfrc_c_types_bind(JNIEnv *env);

/* Before a recording begins, under the front end's lock: looks up what a commit must not allocate. */
void jfrc_c_events_prepare(JNIEnv *env);

/* Any thread may call these, also with an exception pending. */
void jfrc_c_types_bind_anywhere(void);
struct jfrc_controller_thread jfrc_c_caller_thread(bool wants_mount);
jfrc_ref jfrc_c_caller_stack(void);

/* From now on those three do not enter the VM. */
void jfrc_c_events_on_vm_death(void);

#endif
