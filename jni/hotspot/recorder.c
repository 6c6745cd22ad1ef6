#include "jni/hotspot/recorder.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jfr/recorder/symbols.h"
#include "jni/hotspot/flags.h"
#include "jni/hotspot/vm_structs.h"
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
    {"shouldLog", "(I)Z", &jfrc_hotspot_recorder.should_log},
    {"logEvent", "(I[Ljava/lang/String;Z)V", &jfrc_hotspot_recorder.log_event},
    {"counterTime", "()J", &jfrc_hotspot_recorder.counter_time},
    {"getTicksFrequency", "()J", &jfrc_hotspot_recorder.ticks_frequency},
    {JFRC_NATIVE_PREFIX "counterTime", "()J", &jfrc_hotspot_recorder.own_counter_time},
    {"getTypeId", "(Ljava/lang/String;)J", &jfrc_hotspot_recorder.type_id_by_name},
    {"createJFR", "(Z)Z", &jfrc_hotspot_recorder.create},
    {"destroyJFR", "()Z", &jfrc_hotspot_recorder.destroy},
    {"beginRecording", "()V", &jfrc_hotspot_recorder.begin},
    {"endRecording", "()V", &jfrc_hotspot_recorder.end},
    {"setOutput", "(Ljava/lang/String;)V", &jfrc_hotspot_recorder.set_output},
    {"flush", "()V", &jfrc_hotspot_recorder.flush},
    {"storeMetadataDescriptor", "([B)V", &jfrc_hotspot_recorder.store_descriptor},
    {"emitDataLoss", "(J)V", &jfrc_hotspot_recorder.emit_data_loss},
    {"setFileNotification", "(J)V", &jfrc_hotspot_recorder.set_chunk_bytes},
    {"setGlobalBufferCount", "(J)V", &jfrc_hotspot_recorder.set_buffer_count},
    {"setGlobalBufferSize", "(J)V", &jfrc_hotspot_recorder.set_buffer_bytes},
    {"setMemorySize", "(J)V", &jfrc_hotspot_recorder.set_memory_bytes},
    {"setThreadBufferSize", "(J)V", &jfrc_hotspot_recorder.set_thread_buffer_bytes},
    {"setStackDepth", "(I)V", &jfrc_hotspot_recorder.set_stack_depth},
    {"setSampleThreads", "(Z)V", &jfrc_hotspot_recorder.set_sample_threads},
    {"setEnabled", "(JZ)V", &jfrc_hotspot_recorder.set_enabled},
    {"setStackTraceEnabled", "(JZ)V", &jfrc_hotspot_recorder.set_stack_trace},
    {"setThreshold", "(JJ)Z", &jfrc_hotspot_recorder.set_threshold},
    {"setCutoff", "(JJ)Z", &jfrc_hotspot_recorder.set_cutoff},
    {"setMiscellaneous", "(JJ)V", &jfrc_hotspot_recorder.set_miscellaneous},
    {"setThrottle", "(JJJ)Z", &jfrc_hotspot_recorder.set_throttle},
    {"setMethodSamplingInterval", "(JJ)V", &jfrc_hotspot_recorder.set_sampling_period},
    {"setMethodSamplingPeriod", "(JJ)V", &jfrc_hotspot_recorder.set_sampling_period},
    {"setCPURate", "(D)V", &jfrc_hotspot_recorder.set_cpu_rate},
    {"setCPUPeriod", "(J)V", &jfrc_hotspot_recorder.set_cpu_period},
    {"setMethodTraceFilters", "([Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/String;[I)[J",
     &jfrc_hotspot_recorder.set_trace_filters},
    {"drainStaleMethodTracerIds", "()[J", &jfrc_hotspot_recorder.drain_tracer_ids},
    {"emitEvent", "(JJJ)Z", &jfrc_hotspot_recorder.emit_event},
    {"emitOldObjectSamples", "(JZ)V", &jfrc_hotspot_recorder.emit_old_objects},
    {"emitOldObjectSamples", "(JZZ)V", &jfrc_hotspot_recorder.emit_old_objects},
    {"exclude", "(Ljava/lang/Thread;)V", &jfrc_hotspot_recorder.exclude},
    {"include", "(Ljava/lang/Thread;)V", &jfrc_hotspot_recorder.include},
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

uint64_t jfrc_hotspot_class_id(JNIEnv *env, jclass class)
{
    return jfrc_hotspot_recorder.type_id ? (uint64_t)jfrc_hotspot_recorder.type_id(env, NULL, class) : 0;
}

static ptrdiff_t method_const, const_method_number;

static void find_method_number(void)
{
    method_const = jfrc_vm_field_find("Method", "_constMethod").offset;
    const_method_number = jfrc_vm_field_find("ConstMethod", "_method_idnum").offset;
}

uint64_t jfrc_hotspot_method_id(JNIEnv *env, jclass class, jmethodID method)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_method_number);
    uint64_t class_id = method_const >= 0 && const_method_number >= 0 ? jfrc_hotspot_class_id(env, class) : 0;
    const char *found = class_id ? jfrc_vm_method_of(method) : NULL;
    return found ? class_id << 16 | jfrc_vm_u16(jfrc_vm_pointer(found, method_const), const_method_number)
                 : 0;
}

bool jfrc_hotspot_set_old_object_count(JavaVM *vm, int64_t count)
{
    int64_t *option = jfrc_symbols_find_variable(
        (const void *)(*vm)->DestroyJavaVM, "_ZN12JfrOptionSet22_old_object_queue_sizeE", sizeof *option);
    if (option)
        *option = count;
    return option;
}

void jfrc_hotspot_remove_empty_dump(void)
{
    char name[32] = "hs_err_pid", digits[12], *first = digits + sizeof digits - 1;
    *first = '\0';
    for (pid_t pid = getpid(); pid > 0; pid /= 10)
        *--first = (char)('0' + pid % 10);
    stpcpy(stpcpy(name + strlen(name), first), ".jfr");
    struct stat file;
    if (lstat(name, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0)
        unlink(name);
}
