#ifndef JFRC_JNI_AGENT_EVENT_HOOK_H
#define JFRC_JNI_AGENT_EVENT_HOOK_H

#include "jni/classfile/classfile.h"
#include "jni/jdk/jvm.h"

/* For every class that a VM without a recorder loads. True if it is an event class and was edited. */
bool jfrc_event_hook_edit(const struct jfrc_jvm *jvm, JNIEnv *env, jobject loader,
                          struct jfrc_classfile *file);

#endif
