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
    jmethodID method; /* the native one, when it was last looked at */
    const void *seen; /* what that was bound to then */
};

/* Returns what stands in the way, or NULL. */
const char *jfrc_method_wrapper_turn(JNIEnv *env, struct jfrc_method_wrapper *wrapper, bool on);

/*
 * For one that is on. True if another agent has bound the method since the last call, and may have passed us
 * by. Once that has put the VM's own function back, it is wrapped again.
 */
bool jfrc_method_wrapper_mend(JNIEnv *env, struct jfrc_method_wrapper *wrapper);

#endif
