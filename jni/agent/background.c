#include "jni/agent/background.h"

#include <semaphore.h>

#include "jfr/runtime/gate.h"
#include "jfr/runtime/types.h"
#include "jfr_vm.h"
#include "jni/agent/entrances.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/natives/c_events.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/thread.h"

#define OPENER_NAME "jfrcore-begin"
#define STAYER_NAME "jfrcore-stay"

static bool is_wanted, has_start; /* set before the VM has threads */

/* Between the thread that starts the VM and ours, until this is posted. */
static sem_t is_under_way;
static bool has_posted, has_opener;
static jobject context_loader;

void jfrc_background_take_options(const struct jfrc_jvm *jvm, const struct jfrc_options *options)
{
    jvmtiPhase phase = JVMTI_PHASE_LIVE;
    (*jvm->jvmti)->GetPhase(jvm->jvmti, &phase);
    if (phase != JVMTI_PHASE_ONLOAD) {
        if (jfrc_options_number(options, "background"))
            jfrc_log(JFRC_LOG_WARNING, "the option 'background' has no effect without -agentpath");
        return;
    }
    if (jfrc_options_find(options, "background"))
        is_wanted = jfrc_options_number(options, "background");
    has_start |= jfrc_options_number(options, "start") != 0;
}

/* The part of the front end's start that must not run beside the application. */
static void prepare(JNIEnv *env)
{
    /* It settles the clock. */
    jfrc_java_initialise(env, jfrc_java_class(env, "jdk/jfr/internal/JVMSupport"));
    /* The first call stores the default late, over one that another thread has set meanwhile. */
    jfrc_java_call_static(env, "java/util/TimeZone", "getDefault", "()Ljava/util/TimeZone;");
    jfrc_java_failed(env);
    /* These load libraries, under a lock that is held around any JNI_OnLoad(). */
    jfrc_java_initialise(env, jfrc_java_class(env, "sun/nio/fs/UnixNativeDispatcher"));
    jfrc_java_initialise(env, jfrc_java_class(env, "sun/nio/ch/IOUtil"));
    jfrc_java_initialise(env, jfrc_java_class(env, "jdk/internal/jimage/NativeImageBuffer"));
}

static JNIEnv *join(const char *name, bool is_daemon)
{
    JavaVM *vm = jfrc_jvm_if_ready()->vm;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, (char *)(uintptr_t)name, jfrc_jvm_group()};
    JNIEnv *env;
    jint result = (is_daemon ? (*vm)->AttachCurrentThreadAsDaemon
                             : (*vm)->AttachCurrentThread)(vm, (void **)&env, &arguments);
    return result == JNI_OK ? env : NULL;
}

/* The VM does not end by itself while a thread lives that is no daemon. The opener might never end. */
static void *stay(void *is_attached)
{
    JavaVM *vm = jfrc_jvm_if_ready()->vm;
    bool has_joined = join(STAYER_NAME, false);
    sem_post(is_attached);
    if (has_joined) {
        jfrc_gate_outlast();
        (*vm)->DetachCurrentThread(vm);
    }
    return NULL;
}

/* The thread posts `is_ready` before it waits for anything of the application's. */
static bool start_and_await(const char *name, void *(*run)(void *), sem_t *is_ready)
{
    sem_init(is_ready, 0, 0);
    if (jfrc_start_thread(NULL, name, run, is_ready) != 0)
        return false;
    while (sem_wait(is_ready) != 0)
        continue;
    return true;
}

void jfrc_background_note_options_taken(void)
{
    if (jfrc_gate_is_opener() && !has_posted) {
        has_posted = true;
        sem_post(&is_under_way);
    }
}

static void *open_gate(void *unused JFRC_UNUSED)
{
    static sem_t has_stayer;
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    jfrc_thread_take_starters_signals();
    JNIEnv *env = join(OPENER_NAME, true);
    if (!env) {
        sem_post(&is_under_way);
        return NULL;
    }
    /* The front end's threads inherit it, and run the application's periodic hooks. */
    jfrc_java_call(env, jfrc_thread_current(jvm), "setContextClassLoader", "(Ljava/lang/ClassLoader;)V",
                   context_loader);
    jfrc_gate_close();
    has_opener = start_and_await(STAYER_NAME, stay, &has_stayer);
    if (has_opener)
        jfr_vm_on_create_vm_3();
    jfrc_gate_open();
    jfrc_background_note_options_taken();
    jfrc_entrances_release(env);
    jfrc_c_types_bind(env);
    (*jvm->vm)->DetachCurrentThread(jvm->vm);
    return NULL;
}

/* Their events may come from a signal handler, or from a thread that the opener waits for. */
static bool has_c_types(void)
{
    const struct jfrc_event_type *type = jfrc_types_first();
    while (type && type->is_own)
        type = type->next;
    return type;
}

static const char *start(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    if (!has_start)
        return "there is no 'start'";
    if (has_c_types())
        return "C events were declared before the JVM was up, as by 'cpu', 'wall' or 'jvmtitrace'";
    const char *obstacle = jfrc_entrances_guard(jvm, env);
    if (obstacle)
        return obstacle;
    prepare(env);
    jvmtiThreadInfo main_thread = {0};
    (*jvm->jvmti)->GetThreadInfo(jvm->jvmti, NULL, &main_thread);
    jfrc_jvmti_free(jvm->jvmti, main_thread.name);
    context_loader = (*env)->NewGlobalRef(env, main_thread.context_class_loader);
    jfrc_jvm_find_group(jvm->jvmti, env);
    return start_and_await(OPENER_NAME, open_gate, &is_under_way) && has_opener
               ? NULL
               : "a thread cannot be started";
}

bool jfrc_background_start(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    if (!is_wanted || !jfrc_java_push_frame(env, 32))
        return false;
    const char *obstacle = start(jvm, env);
    (*env)->PopLocalFrame(env, NULL);
    if (obstacle)
        jfrc_log(JFRC_LOG_WARNING, "the option 'background' has no effect: %s", obstacle);
    return !obstacle;
}
