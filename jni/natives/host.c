/* The natives that tell the time and describe the process. */
#include <stdio.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "jfr_jni.h"
#include "jni/hotspot/recorder.h"
#include "os/clock.h"
#include "os/macros.h"
#include "os/time.h"

jlong JNICALL jfr_elapsed_counter(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED)
{
    return (jlong)jfrc_clock_ticks();
}

jlong JNICALL jfr_elapsed_frequency(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED)
{
    return (jlong)jfrc_clock_ticks_per_second();
}

jdouble JNICALL jfr_time_conv_factor(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED)
{
    return (double)jfrc_clock_ticks_per_second() / (double)JFRC_NS_PER_SECOND;
}

jlong JNICALL jfr_nanos_now(JNIEnv *env JFRC_UNUSED, jclass unused JFRC_UNUSED)
{
    return (jlong)jfrc_read_clock_ns(CLOCK_REALTIME);
}

jstring JNICALL jfr_get_pid(JNIEnv *env, jobject unused JFRC_UNUSED)
{
    char text[16];
    snprintf(text, sizeof text, "%d", (int)getpid());
    return (*env)->NewStringUTF(env, text);
}

jlong JNICALL jfr_host_total_memory(JNIEnv *env JFRC_UNUSED, jobject unused JFRC_UNUSED)
{
    struct sysinfo host;
    return sysinfo(&host) == 0 ? (jlong)(host.totalram * host.mem_unit) : -1;
}

jlong JNICALL jfr_host_total_swap_memory(JNIEnv *env JFRC_UNUSED, jclass unused JFRC_UNUSED)
{
    struct sysinfo host;
    return sysinfo(&host) == 0 ? (jlong)(host.totalswap * host.mem_unit) : -1;
}

jboolean JNICALL jfr_is_containerized(JNIEnv *env, jobject receiver)
{
    return jfrc_hotspot_recorder.is_containerized && jfrc_hotspot_recorder.is_containerized(env, receiver);
}

jboolean JNICALL jfr_is_product(JNIEnv *env, jclass receiver)
{
    return !jfrc_hotspot_recorder.is_product || jfrc_hotspot_recorder.is_product(env, receiver);
}
