#ifndef JFRC_JNI_NATIVES_EVENT_WRITER_H
#define JFRC_JNI_NATIVES_EVENT_WRITER_H

#include "jni/jdk/jvm.h"

/*
 * Runs the Java code that the first event would. That code may be instrumented to record events too, each of
 * which would be the first again.
 */
void jfrc_event_writer_prepare(const struct jfrc_jvm *jvm, JNIEnv *env);

#endif
