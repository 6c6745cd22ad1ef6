/* The natives for data that jfrcore does not gather. Each says so once; docs/compatibility.md lists them. */
#include <stdatomic.h>

#include "jfr_jni.h"
#include "os/log.h"
#include "os/macros.h"

static void say_once(atomic_flag *said, const char *what)
{
    if (!atomic_flag_test_and_set(said))
        jfrc_log(JFRC_LOG_WARNING, "not supported: %s", what);
}

void JNICALL jfr_set_cpu_rate(JNIEnv *env JFRC_UNUSED, jclass unused JFRC_UNUSED, jdouble events_per_second)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (events_per_second > 0)
        say_once(&said, "CPU-time sampling (jdk.CPUTimeSample)");
}

void JNICALL jfr_set_cpu_period(JNIEnv *env, jclass unused, jlong period_ns)
{
    jfr_set_cpu_rate(env, unused, period_ns > 0 ? 1e9 / (double)period_ns : 0);
}

jlongArray JNICALL jfr_set_method_trace_filters(JNIEnv *env, jclass unused JFRC_UNUSED, jobjectArray classes,
                                                jobjectArray methods JFRC_UNUSED,
                                                jobjectArray annotations JFRC_UNUSED,
                                                jintArray modes JFRC_UNUSED)
{
    static atomic_flag said = ATOMIC_FLAG_INIT;
    if (classes && (*env)->GetArrayLength(env, classes) > 0)
        say_once(&said, "method tracing and timing (jdk.MethodTrace, jdk.MethodTiming)");
    return NULL;
}

jlongArray JNICALL jfr_drain_stale_method_tracer_ids(JNIEnv *env JFRC_UNUSED, jclass unused JFRC_UNUSED)
{
    return NULL;
}
