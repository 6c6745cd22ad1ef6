/* What later JDKs add to a native of jfr_jni.h. */
#ifndef JFRC_JNI_NATIVES_PERIODIC_H
#define JFRC_JNI_NATIVES_PERIODIC_H

#include <jni.h>

/* jfr_emit_old_object_samples(), with a wish to search for roots depth first. */
void JNICALL jfrc_emit_old_object_samples(JNIEnv *env, jobject unused, jlong cutoff_ticks, jboolean emit_all,
                                          jboolean is_depth_first);

#endif
