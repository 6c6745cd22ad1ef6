#include "jni/builtin.h"

#include <string.h>

#include "jfr/log.h"
#include "jfr/recorder/clock.h"
#include "jni/java.h"
#include "jni/jvm.h"

struct jfrc_builtin jfrc_builtin;

static const struct {
    const char *name;
    const char *descriptor;
    void *pointer;
} wanted[] = {
    {"getTypeId", "(Ljava/lang/Class;)J", &jfrc_builtin.type_id},
    {"isExcluded", "(Ljava/lang/Class;)Z", &jfrc_builtin.is_class_excluded},
    {"isInstrumented", "(Ljava/lang/Class;)Z", &jfrc_builtin.is_class_instrumented},
    {"isContainerized", "()Z", &jfrc_builtin.is_containerized},
    {"isProduct", "()Z", &jfrc_builtin.is_product},
    {"subscribeLogLevel", "(Ljdk/jfr/internal/LogTag;I)V", &jfrc_builtin.subscribe_log_level},
    {"log", "(IILjava/lang/String;)V", &jfrc_builtin.log},
    {"logEvent", "(I[Ljava/lang/String;Z)V", &jfrc_builtin.log_event},
    {"counterTime", "()J", &jfrc_builtin.counter_time},
    {"getTicksFrequency", "()J", &jfrc_builtin.ticks_frequency},
};

static _Thread_local JNIEnv *capturing;

void JNICALL jfrc_builtin_on_bind(jvmtiEnv *jvmti, JNIEnv *env JFRC_UNUSED, jthread thread JFRC_UNUSED,
                                  jmethodID method, void *address, void **new_address JFRC_UNUSED)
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
    return (uint64_t)jfrc_builtin.counter_time(capturing, NULL);
}

void jfrc_builtin_capture(JNIEnv *env, jclass front_end)
{
    if (!jfrc_jvm(env)->has_builtin_recorder)
        return;
    jmethodID method = (*env)->GetStaticMethodID(env, front_end, JFRC_NATIVE_PREFIX "registerNatives", "()V");
    capturing = env;
    if (method)
        (*env)->CallStaticVoidMethod(env, front_end, method);
    jfrc_java_failed(env);
    if (jfrc_builtin.counter_time && jfrc_builtin.ticks_frequency) {
        jfrc_clock_follow(read_clock, (uint64_t)jfrc_builtin.ticks_frequency(env, NULL));
        jfrc_log(JFRC_LOG_INFO, "the clock is shared with HotSpot");
    }
    capturing = NULL;
}
