#include "jni/agent/takeover.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/runtime/controller.h"
#include "jfr_vm.h"
#include "jni/agent/event_hook.h"
#include "jni/agent/forward.h"
#include "jni/agent/writer_class.h"
#include "jni/events/events.h"
#include "jni/events/source/worker.h"
#include "jni/helpers/helpers.h"
#include "jni/hotspot/flags.h"
#include "jni/hotspot/recorder.h"
#include "jni/java/java.h"
#include "jni/natives/c_events.h"
#include "jni/objects/threads.h"
#include "os/log.h"
#include "os/macros.h"

enum state {
    PENDING,
    OURS,
    ANOTHER_COPY, /* of this library, at another path, came first */
    ASIDE,
};

static _Atomic enum state state;
static const char *_Atomic why_aside;

/*
 * An environment of its own, which cannot retransform. The VM keeps what such a one changes, and starts
 * every retransformation from there.
 */
static jvmtiEnv *watcher;
static const struct jfrc_controller *the_controller;
static bool (*vm_init_hook)(JNIEnv *env);

static void stand_aside(const char *why, const char *detail)
{
    enum state pending = PENDING;
    if (!atomic_compare_exchange_strong(&state, &pending, ASIDE))
        return;
    jfrc_log(JFRC_LOG_WARNING, JFRC_STANDING_ASIDE "%s%s", why, detail);
    char *reason;
    if (asprintf(&reason, "%s%s", why, detail) >= 0)
        why_aside = reason;
}

const char *jfrc_takeover_why_aside(void)
{
    const char *reason = why_aside;
    return reason ? reason : "its standard error says why";
}

static void take_charge(enum state outcome)
{
    state = outcome;
    jfrc_controller_install(the_controller);
}

static void take_over(const struct jfrc_jvm *jvm, JNIEnv *env, struct jfrc_classfile *file, jint *new_size,
                      unsigned char **new_data)
{
    if (jfrc_jvm_class_is_forwarded(file)) {
        take_charge(ANOTHER_COPY);
        return;
    }
    char *unknown = jfrc_jvm_class_find_unknown_native(file);
    jfrc_jvm_class_forward(file, jvm->jdk->writer_class, jfrc_hotspot_recorder_can_share_clock(jvm));
    if (unknown)
        stand_aside("this JDK's jdk.jfr has a native that jfrcore does not know, ", unknown);
    else if (jfrc_process_is_recording())
        stand_aside("jfrc_start() has a recording running", "");
    else if (!jfrc_helpers_define(env) || !jfrc_classfile_hand_back(file, watcher, new_size, new_data))
        stand_aside("cannot rewrite ", JFRC_JVM_CLASS);
    else
        take_charge(OURS);
    free(unknown);
}

/* The first use of the live phase, which may be another agent's: its VMInit can come before ours. */
static bool is_first_in_live_phase(JNIEnv *env)
{
    static atomic_flag has_begun = ATOMIC_FLAG_INIT;
    jvmtiPhase phase = JVMTI_PHASE_PRIMORDIAL;
    (*watcher)->GetPhase(watcher, &phase);
    return env && phase == JVMTI_PHASE_LIVE && !atomic_flag_test_and_set(&has_begun);
}

static bool watch(jvmtiEvent event, bool on)
{
    jvmtiEventMode mode = on ? JVMTI_ENABLE : JVMTI_DISABLE;
    return (*watcher)->SetEventNotificationMode(watcher, mode, event, NULL) == JVMTI_ERROR_NONE;
}

static void begin_live_phase(JNIEnv *env)
{
    if (!is_first_in_live_phase(env))
        return;
    watch(JVMTI_EVENT_CLASS_LOAD, false);
    watch(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
          state == PENDING || state == OURS || !jfrc_jvm_if_ready()->has_hotspot_recorder);
}

static void JNICALL on_class_load(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread JFRC_UNUSED,
                                  jclass class JFRC_UNUSED)
{
    begin_live_phase(env);
}

static void JNICALL on_class_file(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jclass redefined, jobject loader,
                                  const char *name, jobject protection_domain JFRC_UNUSED, jint size,
                                  const unsigned char *data, jint *new_size, unsigned char **new_data)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    enum state now = state;
    if (now == OURS && !loader && !redefined && name && strcmp(name, jvm->jdk->writer_class) == 0) {
        jfrc_writer_class_rewrite(jvm->jdk, watcher, data, (size_t)size, new_size, new_data);
        return;
    }
    bool is_front_end = now == PENDING && !loader && !redefined && name && strcmp(name, JFRC_JVM_CLASS) == 0;
    bool extends_events = !jvm->has_hotspot_recorder && (now == PENDING || now == OURS);
    if ((!is_front_end && !extends_events) || !env || !jfrc_java_push_frame(env, 16))
        return;

    struct jfrc_classfile file;
    bool parsed = jfrc_classfile_parse(&file, data, (size_t)size);
    if (is_front_end && parsed)
        take_over(jvm, env, &file, new_size, new_data);
    else if (is_front_end)
        stand_aside("cannot read ", JFRC_JVM_CLASS);
    else if (parsed && jfrc_event_hook_edit(jvm, env, loader, &file) &&
             !jfrc_classfile_hand_back(&file, watcher, new_size, new_data))
        jfrc_log(JFRC_LOG_WARNING, "the event class %s is too large to extend, so it cannot be recorded",
                 name ? name : "");
    jfrc_classfile_free(&file);
    (*env)->PopLocalFrame(env, NULL);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread JFRC_UNUSED)
{
    begin_live_phase(env);
    vm_init_hook(env);
}

/* After Runtime.halt() no shutdown hook has finished the chunk. */
static void JNICALL on_vm_death(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env)
{
    if (state == OURS)
        jfrc_events_on_vm_death(env);
    jfrc_c_events_on_vm_death(); /* a second copy has a controller too */
    if (state != OURS)
        return;
    jfr_vm_on_vm_shutdown(false, true);
    jfrc_worker_retire();
}

static bool may_have_aot_cache(void)
{
    struct jfrc_vm_flag cache = jfrc_vm_flag_find("AOTCache");
    return cache.exists && (cache.was_set || jfrc_vm_flag_find("SharedArchiveFile").was_set);
}

static bool connect_watcher(const struct jfrc_jvm *jvm)
{
    const jvmtiCapabilities needed = {.can_set_native_method_prefix = jvm->has_hotspot_recorder,
                                      .can_generate_native_method_bind_events = jvm->has_hotspot_recorder};
    const jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init,
                                           .VMDeath = on_vm_death,
                                           .ClassLoad = on_class_load,
                                           .ClassFileLoadHook = on_class_file,
                                           .NativeMethodBind = jfrc_hotspot_recorder_on_bind};
    if ((*jvm->vm)->GetEnv(jvm->vm, (void **)&watcher, JVMTI_VERSION_1_2) != JNI_OK ||
        (*watcher)->AddCapabilities(watcher, &needed) != JVMTI_ERROR_NONE ||
        (*watcher)->SetEventCallbacks(watcher, &callbacks, sizeof callbacks) != JVMTI_ERROR_NONE)
        return false;

    /* For its JFR options, HotSpot loads the front end before agents normally hear of any class. */
    bool is_early = jfrc_vm_flag_find("StartFlightRecording").was_set ||
                    jfrc_vm_flag_find("FlightRecorderOptions").was_set;
    if (is_early) {
        const jvmtiCapabilities early = {.can_generate_early_vmstart = 1}; /* refused once the VM runs */
        (*watcher)->AddCapabilities(watcher, &early);
        (*jvm->jvmti)->AddCapabilities(jvm->jvmti, &early);
    }
    if (jvm->has_hotspot_recorder &&
        ((*watcher)->SetNativeMethodPrefix(watcher, JFRC_NATIVE_PREFIX) != JVMTI_ERROR_NONE ||
         !watch(JVMTI_EVENT_NATIVE_METHOD_BIND, true)))
        return false;
    /* HotSpot discards its AOT cache if any agent watches class files from the start. */
    jvmtiPhase phase = JVMTI_PHASE_LIVE;
    (*watcher)->GetPhase(watcher, &phase);
    bool is_starting = phase == JVMTI_PHASE_ONLOAD;
    bool can_wait = is_starting && !is_early && jvm->has_hotspot_recorder && may_have_aot_cache();
    return watch(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, !can_wait) &&
           watch(JVMTI_EVENT_CLASS_LOAD, is_starting && (can_wait || is_early)) &&
           watch(JVMTI_EVENT_VM_INIT, true) && watch(JVMTI_EVENT_VM_DEATH, true);
}

void jfrc_takeover_begin(const struct jfrc_jvm *jvm, const struct jfrc_controller *controller,
                         bool (*hook)(JNIEnv *env))
{
    the_controller = controller;
    vm_init_hook = hook;
    if (jvm->is_switched_off)
        stand_aside("Flight Recorder is switched off with ", "-XX:-FlightRecorder");
    else if (!jvm->has_hotspot_recorder && jvm->jdk->vm_instruments_events)
        stand_aside("from JDK 21 on, jfrcore needs a VM that was built with JFR", "");
    else if (!connect_watcher(jvm))
        stand_aside("this VM's JVMTI cannot rewrite classes or rebind natives", "");
}

/* Was jdk.jfr.Event loaded before we could take `final` off its methods? */
static bool event_root_is_closed(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    jclass root = jfrc_java_class(env, JFRC_EVENT_CLASS);
    jmethodID commit = root ? (*env)->GetMethodID(env, root, "commit", "()V") : NULL;
    jint modifiers = 0;
    if (!jfrc_java_failed(env) && commit)
        (*jvm->jvmti)->GetMethodModifiers(jvm->jvmti, commit, &modifiers);
    return modifiers & JFRC_ACC_FINAL;
}

/* A modular application need not have resolved it. HotSpot's own commands load it in the same way. */
bool jfrc_takeover_find_front_end(JNIEnv *env)
{
    if (jfrc_java_class(env, JFRC_JVM_CLASS))
        return true;
    jfrc_java_call_static(env, "jdk/internal/module/Modules", "loadModule",
                          "(Ljava/lang/String;)Ljava/lang/Module;", jfrc_java_string(env, "jdk.jfr"));
    return !jfrc_java_failed(env) && jfrc_java_class(env, JFRC_JVM_CLASS);
}

static void load_front_end(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    bool may_load = jvm->has_hotspot_recorder || !event_root_is_closed(jvm, env);
    if (may_load && !jfrc_takeover_find_front_end(env))
        stand_aside("the module jdk.jfr is not loaded", " (it must be in the image)");
    else if (state == PENDING && jfrc_java_class(env, JFRC_HELPER_CLASS))
        take_charge(ANOTHER_COPY);
    else if (may_have_aot_cache())
        stand_aside("jdk.jfr was loaded before it, perhaps from the AOT cache",
                    " (train without jdk.jfr, or add -XX:AOTMode=off)");
    else /* unless our hook has just seen the class */
        stand_aside("it was loaded too late, after the first use of jdk.jfr",
                    " (load it earlier, or use -agentpath)");
}

bool jfrc_takeover_finish(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    if (state == PENDING)
        load_front_end(jvm, env);
    if (state == OURS)
        jfrc_java_class(env, jvm->jdk->writer_class); /* while we watch */
    /* Watching makes every class load slower. */
    if (watcher && (state != OURS || jvm->has_hotspot_recorder))
        watch(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, false);
    if (state == OURS)
        jfrc_log(JFRC_LOG_INFO, "jfrcore " JFRC_VERSION " is under the jdk.jfr of JDK %d", jvm->jdk->feature);
    return state == OURS || state == ANOTHER_COPY;
}
