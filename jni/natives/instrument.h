#ifndef JFRC_NATIVES_INSTRUMENT_H
#define JFRC_NATIVES_INSTRUMENT_H

#include "jni/jdk/jvm.h"

/* Turns the hook on for good. Not before it is needed: with one, the VM reads the file of every archived
 * class. */
void jfrc_instrument_watch(const struct jfrc_jvm *jvm);

/* The class file hook of the JVMTI environment that can retransform. */
void JNICALL jfrc_instrument_on_class_file(jvmtiEnv *jvmti, JNIEnv *env, jclass redefined, jobject loader,
                                           const char *name, jobject protection_domain, jint size,
                                           const unsigned char *data, jint *new_size,
                                           unsigned char **new_data);

#endif
