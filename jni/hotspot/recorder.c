#include "jni/hotspot/recorder.h"

#include <string.h>

#include "jni/hotspot/flags.h"
#include "jni/java/java.h"
#include "jni/jdk/jvm.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/macros.h"

struct jfrc_hotspot_recorder jfrc_hotspot_recorder;

static const struct {
    const char *name;
    const char *descriptor;
    void *pointer;
} wanted[] = {
    {"getTypeId", "(Ljava/lang/Class;)J", &jfrc_hotspot_recorder.type_id},
    {"isExcluded", "(Ljava/lang/Class;)Z", &jfrc_hotspot_recorder.is_class_excluded},
    {"isInstrumented", "(Ljava/lang/Class;)Z", &jfrc_hotspot_recorder.is_class_instrumented},
    {"isContainerized", "()Z", &jfrc_hotspot_recorder.is_containerized},
    {"isProduct", "()Z", &jfrc_hotspot_recorder.is_product},
    {"subscribeLogLevel", "(Ljdk/jfr/internal/LogTag;I)V", &jfrc_hotspot_recorder.subscribe_log_level},
    {"log", "(IILjava/lang/String;)V", &jfrc_hotspot_recorder.log},
    {"logEvent", "(I[Ljava/lang/String;Z)V", &jfrc_hotspot_recorder.log_event},
    {"counterTime", "()J", &jfrc_hotspot_recorder.counter_time},
    {"getTicksFrequency", "()J", &jfrc_hotspot_recorder.ticks_frequency},
};

static _Thread_local JNIEnv *capturing;

void JNICALL jfrc_hotspot_recorder_on_bind(jvmtiEnv *jvmti, JNIEnv *env JFRC_UNUSED,
                                           jthread thread JFRC_UNUSED, jmethodID method, void *address,
                                           void **new_address JFRC_UNUSED)
{
    char *name, *descriptor;
    if (!capturing || (*jvmti)->GetMethodName(jvmti, method, &name, &descriptor, NULL) != JVMTI_ERROR_NONE)
        return;
    for (size_t i = 0; i < JFRC_COUNT(wanted); i++) {
        if (strcmp(name, wanted[i].name) == 0 && strcmp(descriptor, wanted[i].descriptor) == 0)
            memcpy(wanted[i].pointer, &address, sizeof address);
    }
    jfrc_jvmti_free(jvmti, name);
    jfrc_jvmti_free(jvmti, descriptor);
}

static uint64_t read_clock(void)
{
    return (uint64_t)jfrc_hotspot_recorder.counter_time(capturing, NULL);
}

void jfrc_hotspot_recorder_capture(JNIEnv *env, jclass front_end)
{
    if (!jfrc_jvm_if_ready()->has_hotspot_recorder)
        return;
    jmethodID method = (*env)->GetStaticMethodID(env, front_end, JFRC_NATIVE_PREFIX "registerNatives", "()V");
    capturing = env;
    if (method)
        (*env)->CallStaticVoidMethod(env, front_end, method);
    jfrc_java_failed(env);
    if (jfrc_hotspot_recorder.counter_time && jfrc_hotspot_recorder.ticks_frequency) {
        jfrc_clock_follow(read_clock, (uint64_t)jfrc_hotspot_recorder.ticks_frequency(env, NULL));
        jfrc_log(JFRC_LOG_INFO, "the clock is shared with HotSpot");
    }
    capturing = NULL;
}

/* HotSpot finds the TSC's rate in the processor's name. Without one, it counts nanoseconds whatever its flag
 * says. */
bool jfrc_hotspot_recorder_can_share_clock(const struct jfrc_jvm *jvm)
{
    return jvm->has_hotspot_recorder && jfrc_vm_flag_is_on("UseFastUnorderedTimeStamps") &&
           jfrc_cpu_name_has_rate() && jfrc_clock_may_follow();
}
