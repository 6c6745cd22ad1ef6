#include "jni/natives/set_up.h"

#include <pthread.h>

#include "jfr/constants/cache.h"
#include "jfr/runtime/process.h"
#include "jfr/sampler/signals.h"
#include "jfr_vm.h"
#include "jni/events/events.h"
#include "jni/events/periodic/emitters.h"
#include "jni/hotspot/flags.h"
#include "jni/hotspot/mount.h"
#include "jni/natives/instrument.h"
#include "jni/objects/thread_notes.h"
#include "jni/objects/threads.h"
#include "os/lock.h"
#include "os/log.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool tried;
static struct jfrc_jvm the_jvm;

static void JNICALL on_thread_start(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread)
{
    jfrc_threads_note_os_id(&the_jvm, thread);
    jfrc_java_thread_close_if_stale(env, thread);
    jfrc_signals_reach_thread();
    if (!jfrc_holds_a_lock()) /* as when the log function attaches its thread */
        jfr_vm_on_thread_start(NULL);
    jfrc_events_on_thread_start(env, thread);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread)
{
    jfrc_threads_note_ending(&the_jvm, thread);
    jfrc_periodic_on_thread_end(env, thread);
    jfrc_events_on_thread_end(env, thread);
    jfrc_java_thread_close(env);
    if (!jfrc_holds_a_lock())
        jfr_vm_on_thread_exit(NULL);
    jfrc_mount_forget(env);
    jfrc_signals_release_thread();
}

static bool connect_thread_notes(struct jfrc_jvm *jvm)
{
    return (*jvm->vm)->GetEnv(jvm->vm, (void **)&jvm->thread_notes, JVMTI_VERSION_1_2) == JNI_OK &&
           (*jvm->thread_notes)
                   ->AddCapabilities(jvm->thread_notes, &(jvmtiCapabilities){.can_tag_objects = 1}) ==
               JVMTI_ERROR_NONE;
}

static bool connect_jvmti(jvmtiEnv *jvmti)
{
    const jvmtiCapabilities needed = {
        .can_tag_objects = 1, .can_get_line_numbers = 1, .can_retransform_classes = 1};
    const jvmtiEventCallbacks callbacks = {
        .ThreadStart = on_thread_start,
        .ThreadEnd = on_thread_end,
        .ClassFileLoadHook = jfrc_instrument_on_class_file,
    };
    return (*jvmti)->AddCapabilities(jvmti, &needed) == JVMTI_ERROR_NONE &&
           (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) == JVMTI_ERROR_NONE &&
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, NULL) ==
               JVMTI_ERROR_NONE &&
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_THREAD_END, NULL) ==
               JVMTI_ERROR_NONE;
}

static bool create_recorder(struct jfrc_jvm *jvm)
{
    const struct jfrc_process *process = jfrc_process();
    if (!process)
        return false;
    jvm->recorder = process->recorder;
    jvm->pool = process->pool;
    jvm->constants = process->constants;
    jvm->stacks = jfrc_cache_create(jvm->constants, 1 << 16, 1 << 21);
    jvm->names = jfrc_cache_create(jvm->constants, 1 << 17, 1 << 20);
    jvm->threads = jfrc_cache_create(jvm->constants, 1 << 15, 1 << 18);
    return jvm->stacks && jvm->names && jvm->threads;
}

static bool set_up(struct jfrc_jvm *jvm, JavaVM *vm)
{
    jvm->vm = vm;
    jint version = 0;
    if ((*vm)->GetEnv(vm, (void **)&jvm->jvmti, JVMTI_VERSION_1_2) != JNI_OK) {
        jfrc_log(JFRC_LOG_WARNING, JFRC_STANDING_ASIDE "this VM has no JVMTI");
        return false;
    }
    (*jvm->jvmti)->GetVersionNumber(jvm->jvmti, &version);
    int feature = jfrc_jdk_feature(version);
    jvm->jdk = jfrc_jdk_find(feature);
    jvm->has_hotspot_recorder = jfrc_vm_flag_find("StartFlightRecording").exists;
    struct jfrc_vm_flag flag = jfrc_vm_flag_find("FlightRecorder");
    jvm->is_switched_off = flag.exists && flag.was_set && !jfrc_vm_flag_is_on(flag.name);

    if (!jvm->jdk)
        jfrc_log(JFRC_LOG_WARNING,
                 JFRC_STANDING_ASIDE
                 "this is JDK %d, and jfrcore knows %s; its own options, such as blackbox, have no effect",
                 feature, jfrc_supported_jdks);
    else if (!create_recorder(jvm))
        jfrc_log(JFRC_LOG_WARNING, JFRC_STANDING_ASIDE "out of memory or address space");
    else if (!connect_thread_notes(jvm) || !connect_jvmti(jvm->jvmti))
        jfrc_log(JFRC_LOG_WARNING,
                 JFRC_STANDING_ASIDE "this VM's JVMTI cannot tag objects or retransform classes");
    else
        return true;
    (*jvm->jvmti)->DisposeEnvironment(jvm->jvmti);
    return false;
}

const struct jfrc_jvm *jfrc_jvm_of(JavaVM *vm)
{
    pthread_mutex_lock(&lock);
    if (!tried && set_up(&the_jvm, vm))
        jfrc_jvm_publish(&the_jvm);
    tried = true;
    pthread_mutex_unlock(&lock);
    return jfrc_jvm_if_ready();
}

const struct jfrc_jvm *jfrc_jvm(JNIEnv *env)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    JavaVM *vm;
    if (__builtin_expect(!jvm, 0) && env && (*env)->GetJavaVM(env, &vm) == JNI_OK)
        jvm = jfrc_jvm_of(vm);
    return jvm;
}
