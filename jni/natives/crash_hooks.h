#ifndef JFRC_JNI_NATIVES_CRASH_HOOKS_H
#define JFRC_JNI_NATIVES_CRASH_HOOKS_H

#include <jni.h>

/* From now on a crash of the VM leaves a recording. Call it again to pick up a new dump path. */
void jfrc_crash_hooks_update(JNIEnv *env);

#endif
