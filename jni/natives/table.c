/* Binding: every native of every supported JDK, by name and descriptor. */
#include "jni/natives/table.h"

#include <fnmatch.h>
#include <string.h>

#include "jfr_jni.h"
#include "jni/java/java.h"
#include "jni/jdk/jvm.h"
#include "jni/natives/logging.h"
#include "jni/natives/periodic.h"
#include "jni/natives/set_up.h"
#include "os/log.h"
#include "os/macros.h"

#define CLASS "Ljava/lang/Class;"
#define STRING "Ljava/lang/String;"
#define THREAD "Ljava/lang/Thread;"
#define ARRAY "\\["
#define OBJECT "L*;" /* a type of the front end, whose package differs between JDKs */

static const struct native {
    const char *name;
    const char *descriptor; /* a pattern for fnmatch() */
    void *function;
} natives[] = {
    {"abort", "(" STRING ")V", jfr_abort},
    {"addStringConstant", "(J" STRING ")Z", jfr_define_string_constant},
    {"addStringConstant", "(ZJ" STRING ")Z", jfr_add_string_constant},
    {"beginRecording", "()V", jfr_begin_recording},
    {"commit", "(J)J", jfr_commit},
    {"counterTime", "()J", jfr_elapsed_counter},
    {"createJFR", "(Z)Z", jfr_create_jfr},
    {"destroyJFR", "()Z", jfr_destroy_jfr},
    {"drainStaleMethodTracerIds", "()" ARRAY "J", jfr_drain_stale_method_tracer_ids},
    {"emitDataLoss", "(J)V", jfr_emit_data_loss},
    {"emitEvent", "(JJJ)Z", jfr_emit_event},
    {"emitOldObjectSamples", "(JZ)V", jfr_emit_old_object_samples},
    {"emitOldObjectSamples", "(JZZ)V", jfrc_emit_old_object_samples},
    {"endRecording", "()V", jfr_end_recording},
    {"exclude", "(" THREAD ")V", jfr_exclude_thread},
    {"flush", "()V", jfr_flush},
    {"flush", "(" OBJECT "II)[ZV]", jfr_event_writer_flush},
    {"getAllEventClasses", "()Ljava/util/List;", jfr_get_all_event_classes},
    {"getAllowedToDoEventRetransforms", "()Z", jfr_allow_event_retransforms},
    {"getChunkStartNanos", "()J", jfr_chunk_start_nanos},
    {"getClassId", "(" CLASS ")J", jfr_class_id},
    {"getClassIdNonIntrinsic", "(" CLASS ")J", jfr_class_id},
    {"getConfiguration", "(" CLASS ")" OBJECT, jfr_get_handler},
    {"getDumpPath", "()" STRING, jfr_get_dump_path},
    {"getEpochAddress", "()J", jfr_get_epoch_address},
    {"getEventWriter", "()" OBJECT, jfr_get_event_writer},
    {"getHandler", "(" CLASS ")" OBJECT, jfr_get_handler},
    {"getPid", "()" STRING, jfr_get_pid},
    {"getStackTraceId", "(I)J", jfr_stacktrace_id},
    {"getStackTraceId", "(IJ)J", jfr_filtered_stacktrace_id},
    {"getThreadId", "(" THREAD ")J", jfr_id_for_thread},
    {"getTicksFrequency", "()J", jfr_elapsed_frequency},
    {"getTimeConversionFactor", "()D", jfr_time_conv_factor},
    {"getTypeId", "(" CLASS ")J", jfr_type_id},
    {"getTypeId", "(" STRING ")J", jfr_type_id_by_name},
    {"getUnloadedEventClassCount", "()J", jfr_get_unloaded_event_classes_count},
    {"hostTotalMemory", "()J", jfr_host_total_memory},
    {"hostTotalSwapMemory", "()J", jfr_host_total_swap_memory},
    {"include", "(" THREAD ")V", jfr_include_thread},
    {"isAvailable", "()Z", jfr_is_available},
    {"isContainerized", "()Z", jfr_is_containerized},
    {"isExcluded", "(" CLASS ")Z", jfr_is_class_excluded},
    {"isExcluded", "(" THREAD ")Z", jfr_is_thread_excluded},
    {"isInstrumented", "(" CLASS ")Z", jfr_is_class_instrumented},
    {"isProduct", "()Z", jfr_is_product},
    {"isRecording", "()Z", jfr_is_recording},
    {"log", "(II" STRING ")V", jfr_log},
    {"logEvent", "(I" ARRAY STRING "Z)V", jfr_log_event},
    {"markChunkFinal", "()V", jfr_mark_chunk_final},
    {"nanosNow", "()J", jfr_nanos_now},
    {"newEventWriter", "()" OBJECT, jfr_new_event_writer},
    {"registerNatives", "()V", jfr_register_natives},
    {"registerStackFilter", "(" ARRAY STRING ARRAY STRING ")J", jfr_register_stack_filter},
    {"retransformClasses", "(" ARRAY CLASS ")V", jfr_retransform_classes},
    {"setCPUPeriod", "(J)V", jfr_set_cpu_period},
    {"setCPURate", "(D)V", jfr_set_cpu_rate},
    {"setCompressedIntegers", "(Z)V", jfr_set_compressed_integers},
    {"setConfiguration", "(" CLASS OBJECT ")Z", jfr_set_handler},
    {"setCutoff", "(JJ)Z", jfr_set_cutoff},
    {"setDumpPath", "(" STRING ")V", jfr_set_dump_path},
    {"setEnabled", "(JZ)V", jfr_set_enabled},
    {"setFileNotification", "(J)V", jfr_set_file_notification},
    {"setForceInstrumentation", "(Z)V", jfr_set_force_instrumentation},
    {"setGlobalBufferCount", "(J)V", jfr_set_global_buffer_count},
    {"setGlobalBufferSize", "(J)V", jfr_set_global_buffer_size},
    {"setHandler", "(" CLASS OBJECT ")Z", jfr_set_handler},
    {"setMemorySize", "(J)V", jfr_set_memory_size},
    {"setMethodSamplingInterval", "(JJ)V", jfr_set_method_sampling_interval},
    {"setMethodSamplingPeriod", "(JJ)V", jfr_set_method_sampling_interval},
    {"setMethodTraceFilters", "(" ARRAY STRING ARRAY STRING ARRAY STRING ARRAY "I)" ARRAY "J",
     jfr_set_method_trace_filters},
    {"setMiscellaneous", "(JJ)V", jfr_set_miscellaneous},
    {"setOutput", "(" STRING ")V", jfr_set_output},
    {"setRepositoryLocation", "(" STRING ")V", jfr_set_repository_location},
    {"setSampleThreads", "(Z)V", jfr_set_sample_threads},
    {"setStackDepth", "(I)V", jfr_set_stack_depth},
    {"setStackTraceEnabled", "(JZ)V", jfr_set_stacktrace_enabled},
    {"setThreadBufferSize", "(J)V", jfr_set_thread_buffer_size},
    {"setThreshold", "(JJ)Z", jfr_set_threshold},
    {"setThrottle", "(JJJ)Z", jfr_set_throttle},
    {"shouldLog", "(I)Z", jfrc_should_log},
    {"shouldRotateDisk", "()Z", jfr_should_rotate_disk},
    {"storeMetadataDescriptor", "(" ARRAY "B)V", jfr_store_metadata_descriptor},
    {"subscribeLogLevel", "(" OBJECT "I)V", jfr_subscribe_log_level},
    {"uncaughtException", "(" THREAD "Ljava/lang/Throwable;)V", jfr_uncaught_exception},
    {"unregisterStackFilter", "(J)V", jfr_unregister_stack_filter},
};

void *jfrc_native_find(const char *name, const char *descriptor)
{
    for (const struct native *native = natives; native < natives + JFRC_COUNT(natives); native++) {
        if (strcmp(native->name, name) == 0 && fnmatch(native->descriptor, descriptor, 0) == 0)
            return native->function;
    }
    return NULL;
}

static void bind(jvmtiEnv *jvmti, JNIEnv *env, jclass class, jmethodID method)
{
    jboolean is_native = JNI_FALSE;
    JNINativeMethod native;
    (*jvmti)->IsMethodNative(jvmti, method, &is_native);
    if (!is_native ||
        (*jvmti)->GetMethodName(jvmti, method, &native.name, &native.signature, NULL) != JVMTI_ERROR_NONE)
        return;
    native.fnPtr = jfrc_native_find(native.name, native.signature);
    if (native.fnPtr)
        (*env)->RegisterNatives(env, class, &native, 1);
    if (jfrc_java_failed(env))
        jfrc_log(JFRC_LOG_ERROR, "cannot bind the native %s%s", native.name, native.signature);
    jfrc_jvmti_free(jvmti, native.name);
    jfrc_jvmti_free(jvmti, native.signature);
}

void JNICALL jfr_register_natives(JNIEnv *env, jclass class)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    if (!jvm || !class)
        return;
    jint count = 0;
    jmethodID *methods = NULL;
    if ((*jvm->jvmti)->GetClassMethods(jvm->jvmti, class, &count, &methods) ==
        JVMTI_ERROR_CLASS_NOT_PREPARED) {
        /* Reflection links a class without running its initialiser, which may well call a native. */
        (*env)->DeleteLocalRef(
            env, jfrc_java_call(env, class, "getDeclaredMethods", "()[Ljava/lang/reflect/Method;").l);
        (*jvm->jvmti)->GetClassMethods(jvm->jvmti, class, &count, &methods);
    }
    for (jint i = 0; i < count; i++)
        bind(jvm->jvmti, env, class, methods[i]);
    jfrc_jvmti_free(jvm->jvmti, methods);
}
