#include "jni/agent/takeover.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/runtime/controller.h"
#include "jfr_vm.h"
#include "jni/agent/event_hook.h"
#include "jni/agent/forward.h"
#include "jni/events/merge/merge.h"
#include "jni/helpers/helpers.h"
#include "jni/hotspot/flags.h"
#include "jni/hotspot/recorder.h"
#include "jni/java/java.h"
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

static void JNICALL on_class_file(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jclass redefined, jobject loader,
                                  const char *name, jobject protection_domain JFRC_UNUSED, jint size,
                                  const unsigned char *data, jint *new_size, unsigned char **new_data)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    enum state now = state;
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

static bool watch(jvmtiEvent event, bool on)
{
    jvmtiEventMode mode = on ? JVMTI_ENABLE : JVMTI_DISABLE;
    return (*watcher)->SetEventNotificationMode(watcher, mode, event, NULL) == JVMTI_ERROR_NONE;
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread JFRC_UNUSED)
{
    vm_init_hook(env);
}

/* After Runtime.halt() no shutdown hook has finished the chunk. */
static void JNICALL on_vm_death(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env)
{
    if (state != OURS)
        return;
    jfrc_merge_end_chunk(env);
    jfr_vm_on_vm_shutdown(false, true);
}

static bool connect_watcher(const struct jfrc_jvm *jvm)
{
    const jvmtiCapabilities needed = {.can_set_native_method_prefix = jvm->has_hotspot_recorder,
                                      .can_generate_native_method_bind_events = jvm->has_hotspot_recorder};
    const jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init,
                                           .VMDeath = on_vm_death,
                                           .ClassFileLoadHook = on_class_file,
                                           .NativeMethodBind = jfrc_hotspot_recorder_on_bind};
    if ((*jvm->vm)->GetEnv(jvm->vm, (void **)&watcher, JVMTI_VERSION_1_2) != JNI_OK ||
        (*watcher)->AddCapabilities(watcher, &needed) != JVMTI_ERROR_NONE ||
        (*watcher)->SetEventCallbacks(watcher, &callbacks, sizeof callbacks) != JVMTI_ERROR_NONE)
        return false;

    /* For its JFR options, HotSpot loads the front end before agents normally hear of any class. */
    if (jfrc_vm_flag_find("StartFlightRecording").was_set ||
        jfrc_vm_flag_find("FlightRecorderOptions").was_set) {
        const jvmtiCapabilities early = {.can_generate_early_vmstart = 1}; /* refused once the VM runs */
        (*watcher)->AddCapabilities(watcher, &early);
        (*jvm->jvmti)->AddCapabilities(jvm->jvmti, &early);
    }
    if (jvm->has_hotspot_recorder &&
        ((*watcher)->SetNativeMethodPrefix(watcher, JFRC_NATIVE_PREFIX) != JVMTI_ERROR_NONE ||
         !watch(JVMTI_EVENT_NATIVE_METHOD_BIND, true)))
        return false;
    return watch(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true) && watch(JVMTI_EVENT_VM_INIT, true) &&
           watch(JVMTI_EVENT_VM_DEATH, true);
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

static void load_front_end(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    bool may_load = jvm->has_hotspot_recorder || !event_root_is_closed(jvm, env);
    if (may_load && !jfrc_java_class(env, JFRC_JVM_CLASS))
        stand_aside("the module jdk.jfr is not loaded", " (try --add-modules jdk.jfr)");
    else if (state == PENDING && jfrc_java_class(env, JFRC_HELPER_CLASS))
        take_charge(ANOTHER_COPY);
    else /* unless our hook has just seen the class */
        stand_aside("it was loaded too late, after the first use of jdk.jfr",
                    " (load it earlier, or use -agentpath)");
}

bool jfrc_takeover_finish(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    if (state == PENDING)
        load_front_end(jvm, env);
    /* Watching makes every class load slower. */
    if (watcher && (state != OURS || jvm->has_hotspot_recorder))
        watch(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, false);
    if (state == OURS)
        jfrc_log(JFRC_LOG_INFO, "jfrcore " JFRC_VERSION " is under the jdk.jfr of JDK %d", jvm->jdk->feature);
    return state == OURS || state == ANOTHER_COPY;
}
