/* What all of jni/ shares: the VM, what kind it is, and the process's one recorder. */
#ifndef JFRC_JNI_JDK_JVM_H
#define JFRC_JNI_JDK_JVM_H

#include <jvmti.h>

#include "buffers/pool.h"
#include "jfr/constants/cache.h"
#include "jfr/recorder/recorder.h"
#include "jni/jdk/jdk.h"

/* Never changes, and is never freed: daemon threads keep writing while the VM exits. */
struct jfrc_jvm {
    JavaVM *vm;
    jvmtiEnv *jvmti;
    jvmtiEnv *thread_notes; /* for its tags */
    const struct jfrc_jdk *jdk;
    bool has_hotspot_recorder;
    bool is_switched_off; /* by -XX:-FlightRecorder */

    struct jfrc_recorder *recorder;
    struct jfrc_pool *pool;
    struct jfrc_constants *constants;
    struct jfrc_cache *stacks;
    struct jfrc_cache *names; /* frames, methods, classes, loaders and modules */
    struct jfrc_cache *threads;
};

/* Once, when it is whole. */
void jfrc_jvm_publish(const struct jfrc_jvm *jvm);

/* NULL unless set up. */
const struct jfrc_jvm *jfrc_jvm_if_ready(void);

/* Starts a message that ends with why. */
#define JFRC_STANDING_ASIDE "standing aside, which leaves any recording to the JVM's own recorder: "

/*
 * Before any of our threads joins: finds the system's group for them. In the default one, a program that
 * awaits all the threads of its own group would wait for ours.
 */
void jfrc_jvm_find_group(jvmtiEnv *jvmti, JNIEnv *env);

/* That group, or NULL. */
jobject jfrc_jvm_group(void);

/* Makes the calling thread a daemon of the VM, unless it is one of its threads. NULL if the VM refuses. */
JNIEnv *jfrc_jvm_join(const struct jfrc_jvm *jvm, const char *thread_name);

#endif
