#ifndef JFRC_NATIVES_EVENT_CLASSES_H
#define JFRC_NATIVES_EVENT_CLASSES_H

#include "jni/jvm.h"

/* Is it, or does it descend from, jdk.jfr.Event or its twin in java.base? */
bool jfrc_class_is_event(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class);

/* Likewise for one class, by its internal name. */
bool jfrc_class_descends_from(const struct jfrc_jvm *jvm, JNIEnv *env, jclass class, const char *ancestor);

#endif
