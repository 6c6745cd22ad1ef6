/* A Java stack as a walker finds it. */
#ifndef JFRC_JNI_JDK_FRAMES_H
#define JFRC_JNI_JDK_FRAMES_H

#include <jni.h>

#include "jfr/constants/value.h"

/* A frame as a stack walker finds it. */
struct jfrc_java_frame {
    jmethodID method;
    const void *version; /* what the id stood for at the walk, which a redefinition changes; or NULL */
    int32_t bytecode_index;
    enum jfrc_frame_type type; /* native methods are recognised later */
};

enum jfrc_stack_end {
    JFRC_STACK_WHOLE,
    JFRC_STACK_TRUNCATED,
    JFRC_STACK_BROKEN, /* the walk failed there */
};

/* Freed with free(). */
struct jfrc_raw_stack {
    size_t count, capacity;
    enum jfrc_stack_end end;
    struct jfrc_java_frame frames[]; /* innermost first */
};

#endif
