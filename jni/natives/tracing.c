/* The natives of JDK 25's CPU-time sampler and method tracer, which are HotSpot's. Without it, each says so
 * once. */
#include "jfr_jni.h"
#include "jni/events/merge/merge.h"
#include "jni/helpers/helpers.h"
#include "jni/hotspot/recorder.h"
#include "os/log.h"
#include "os/macros.h"

static const struct jfrc_hotspot_recorder *const hotspot = &jfrc_hotspot_recorder;

static void say_once(atomic_flag *said, const char *what)
{
    if (!atomic_flag_test_and_set(said))
        jfrc_log(JFRC_LOG_WARNING, "not supported: %s, which needs vmevents=hotspot", what);
}

void JNICALL jfr_set_cpu_rate(JNIEnv *env, jclass unused JFRC_UNUSED, jdouble events_per_second)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (jfrc_merge_is_wanted() && hotspot->set_cpu_rate)
        hotspot->set_cpu_rate(env, NULL, events_per_second);
    else if (events_per_second > 0)
        say_once(&said, "CPU-time sampling (jdk.CPUTimeSample)");
}

void JNICALL jfr_set_cpu_period(JNIEnv *env, jclass unused, jlong period_ns)
{
    if (jfrc_merge_is_wanted() && hotspot->set_cpu_period)
        hotspot->set_cpu_period(env, NULL, period_ns);
    else
        jfr_set_cpu_rate(env, unused, period_ns > 0 ? 1e9 / (double)period_ns : 0);
}

jlongArray JNICALL jfr_set_method_trace_filters(JNIEnv *env, jclass unused JFRC_UNUSED, jobjectArray classes,
                                                jobjectArray methods, jobjectArray annotations,
                                                jintArray modes)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    bool has_filters = classes && (*env)->GetArrayLength(env, classes) > 0;
    if (!jfrc_merge_is_wanted() || !hotspot->set_trace_filters) {
        if (has_filters)
            say_once(&said, "method tracing and timing (jdk.MethodTrace, jdk.MethodTiming)");
        return NULL;
    }
    if (has_filters) {
        jfrc_merge_want_all_methods();
        jfrc_helpers_note_tracing(env, true);
    }
    jfrc_merge_pause();
    jlongArray class_ids = hotspot->set_trace_filters(env, NULL, classes, methods, annotations, modes);
    jfrc_merge_resume();
    if (!has_filters && !(*env)->ExceptionCheck(env))
        jfrc_helpers_note_tracing(env, false);
    return class_ids;
}

jlongArray JNICALL jfr_drain_stale_method_tracer_ids(JNIEnv *env, jclass unused JFRC_UNUSED)
{
    if (!jfrc_merge_is_wanted() || !hotspot->drain_tracer_ids)
        return NULL;
    jfrc_merge_pause();
    jlongArray class_ids = hotspot->drain_tracer_ids(env, NULL);
    jfrc_merge_resume();
    return class_ids;
}
