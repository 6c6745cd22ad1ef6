/* The class that instrumented code calls, and what the probes' arguments are made of. */
#ifndef JFRC_PROBES_HOOKS_H
#define JFRC_PROBES_HOOKS_H

#include <jvmti.h>
#include <stdbool.h>

#define JFRC_HOOKS_CLASS "java/jfrcore/Probes"

/*
 * The probes' own environment. Set once, before anything else in this folder is used, and never disposed
 * of: a thread may be inside a hook at any time.
 */
extern jvmtiEnv *jfrc_probes_jvmti;

struct jfrc_monitor_natives {
    void(JNICALL *on_notify)(JNIEnv *env, jclass unused, jthread thread, jobject object, jboolean is_inflated,
                             jboolean all);
    void(JNICALL *on_unlock)(JNIEnv *env, jclass unused, jthread thread, jobject object);
};

/* Does nothing the second time. On failure it sets the thread's last error. */
bool jfrc_hooks_define(JNIEnv *env, const struct jfrc_monitor_natives *monitors);

/* Would the classes of this loader find it? Runs the loader's code. */
bool jfrc_hooks_are_visible(JNIEnv *env, jobject loader);

void jfrc_hooks_set_groups(JNIEnv *env, unsigned groups);
void jfrc_hooks_set_awaited_monitors(JNIEnv *env, jint count);

/* As in "java/lang/String" and "[I". */
struct jfrc_class_name {
    const char *text; /* ends in NUL, and is empty if the VM is going down */
    size_t length;
    char *signature; /* for jfrc_jvmti_free() */
};

struct jfrc_class_name jfrc_class_name_of(jclass class);
struct jfrc_class_name jfrc_class_name_of_object(JNIEnv *env, jobject object);

#endif
