/* Puts a wrapper around one of the JDK's native methods, for what JVMTI has no event for. */
#ifndef JFRC_JNI_HOTSPOT_METHOD_WRAPPER_H
#define JFRC_JNI_HOTSPOT_METHOD_WRAPPER_H

#include <jni.h>
#include <stdbool.h>

struct jfrc_method_wrapper {
    const char *class_name, *name, *descriptor;
    bool is_static;
    const char *symbol; /* what the method calls, if it is only linked at its first use */
    void *function;

    void *_Atomic original; /* for the wrapper to call. Never cleared: a thread may be on its way in */
    bool is_in_place;
};

/* Returns what stands in the way, or NULL. */
const char *jfrc_method_wrapper_turn(JNIEnv *env, struct jfrc_method_wrapper *wrapper, bool on);

#endif
