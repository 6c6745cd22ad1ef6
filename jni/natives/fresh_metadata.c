#include "jni/natives/fresh_metadata.h"

#include <string.h>

#include "jfr/blackbox/box.h"
#include "jfr/runtime/process.h"
#include "jni/java/java.h"
#include "jni/jdk/jvm.h"
#include "os/time.h"

#define REPOSITORY_CLASS "jdk/jfr/internal/MetadataRepository"

/*
 * Each fetch encodes all types, which takes a millisecond or more. Without a black box, a program that
 * registers hundreds gives us a hundredth of its time at most, after the first burst.
 */
enum {
    BURST_MS = 100,
    TIME_SHARE = 100,
};

static uint64_t paid_up_ns; /* guarded by the repository's monitor */

static void fetch(JNIEnv *env, jobject repository)
{
    uint64_t start_ns = jfrc_monotonic_ns();
    if (!jfrc_box_directory() && paid_up_ns > start_ns + JFRC_NS_PER_MS * TIME_SHARE * BURST_MS)
        return;
    uint64_t cpu_ns = jfrc_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    jfrc_java_call(env, repository, "storeDescriptorInJVM", "()V");
    paid_up_ns = (paid_up_ns > start_ns ? paid_up_ns : start_ns) +
                 TIME_SHARE * (jfrc_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
}

static void fetch_under_monitor(JNIEnv *env, bool only_if_stale)
{
    if (!jfrc_java_push_frame(env, 8))
        return;
    jclass class = jfrc_java_class(env, REPOSITORY_CLASS);
    /* While it records, a front end without flush() hands its types over as it registers them. */
    bool is_lazy = class && (only_if_stale || (*env)->GetMethodID(env, class, "flush", "()V"));
    jobject repository =
        !jfrc_java_failed(env) && is_lazy
            ? jfrc_java_call_static(env, REPOSITORY_CLASS, "getInstance", "()L" REPOSITORY_CLASS ";")
            : NULL;
    jfieldID stale = repository ? jfrc_java_field(env, class, "staleMetadata", "Z") : NULL;
    if (stale && (*env)->MonitorEnter(env, repository) == JNI_OK) {
        if (!only_if_stale || (*env)->GetBooleanField(env, repository, stale))
            fetch(env, repository);
        (*env)->MonitorExit(env, repository);
    }
    (*env)->PopLocalFrame(env, NULL);
}

static bool is_called_by(jvmtiEnv *jvmti, const char *method_name)
{
    jmethodID caller;
    jlocation location;
    char *name = NULL;
    if ((*jvmti)->GetFrameLocation(jvmti, NULL, 1, &caller, &location) == JVMTI_ERROR_NONE)
        (*jvmti)->GetMethodName(jvmti, caller, &name, NULL, NULL);
    bool found = name && strcmp(name, method_name) == 0;
    jfrc_jvmti_free(jvmti, name);
    return found;
}

void jfrc_metadata_fetch_if_stale(JNIEnv *env)
{
    if (jfrc_process_controller())
        fetch_under_monitor(env, true);
}

void jfrc_metadata_fetch_if_registering(JNIEnv *env)
{
    if (env && jfrc_process_controller() && is_called_by(jfrc_jvm_if_ready()->jvmti, "register"))
        fetch_under_monitor(env, false);
}
