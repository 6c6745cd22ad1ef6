/* Connects all of jni/ to the VM, for the agent or for whichever native is called first. */
#ifndef JFRC_JNI_NATIVES_SET_UP_H
#define JFRC_JNI_NATIVES_SET_UP_H

#include "jni/jdk/jvm.h"

/* Sets up on the first call. If that fails, it says why once, and this and all later calls give NULL. */
const struct jfrc_jvm *jfrc_jvm_of(JavaVM *vm);
const struct jfrc_jvm *jfrc_jvm(JNIEnv *env);

#endif
