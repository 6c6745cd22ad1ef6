/* Java frames as constants. Call inside an open event. A method that has been unloaded gives 0. */
#ifndef JFRC_STACKS_METHODS_H
#define JFRC_STACKS_METHODS_H

#include "jfr/constants/intern.h"
#include "jni/jdk/frames.h"
#include "jni/jdk/jvm.h"

struct jfrc_frame jfrc_frame_describe(const struct jfrc_jvm *jvm, JNIEnv *env,
                                      const struct jfrc_java_frame *frame);

#endif
