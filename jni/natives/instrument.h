#ifndef JFRC_NATIVES_INSTRUMENT_H
#define JFRC_NATIVES_INSTRUMENT_H

#include <jvmti.h>

/* The class file hook of the JVMTI environment that can retransform. */
void JNICALL jfrc_instrument_on_class_file(jvmtiEnv *jvmti, JNIEnv *env, jclass redefined, jobject loader,
                                           const char *name, jobject protection_domain, jint size,
                                           const unsigned char *data, jint *new_size,
                                           unsigned char **new_data);

#endif
