/* Java frames as constants. Call inside an open event. A method that has been unloaded gives 0. */
#ifndef JFRC_STACKS_METHODS_H
#define JFRC_STACKS_METHODS_H

#include "jfr/constants/intern.h"
#include "jni/jvm.h"

/* A frame as a stack walker finds it. */
struct jfrc_java_frame {
    jmethodID method;
    const void *version; /* differs between redefinitions of the method, or is NULL */
    int32_t bytecode_index;
    enum jfrc_frame_type type; /* native methods are recognised later */
};

struct jfrc_frame jfrc_frame_describe(const struct jfrc_jvm *jvm, JNIEnv *env,
                                      const struct jfrc_java_frame *frame);

#endif
