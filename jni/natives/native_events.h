/* The event types and threads of jfrcore.h, as the JVM sees them. These serve a jfrc_front. */
#ifndef JFRC_NATIVES_NATIVE_EVENTS_H
#define JFRC_NATIVES_NATIVE_EVENTS_H

#include "jfr/api/process.h"
#include "jni/jvm.h"

/* Makes a Java event type for each C type that has none. Does nothing unless jfrcore has taken over. */
void jfrc_native_types_bind(JNIEnv *env);

/* Any thread may call these, also with an exception pending. */
void jfrc_native_types_bind_anywhere(void);
struct jfrc_front_thread jfrc_native_caller_thread(void);
jfrc_ref jfrc_native_caller_stack(void);

#endif
