/* The rewrite of the front end's class EventWriter. */
#ifndef JFRC_JNI_AGENT_WRITER_CLASS_H
#define JFRC_JNI_AGENT_WRITER_CLASS_H

#include "jni/jdk/jdk.h"

#include <jvmti.h>

/* As a ClassFileLoadHook. A class that is not as expected keeps the JDK's code. */
void jfrc_writer_class_rewrite(const struct jfrc_jdk *jdk, jvmtiEnv *jvmti, const unsigned char *data,
                               size_t size, jint *new_size, unsigned char **new_data);

#endif
