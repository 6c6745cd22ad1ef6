/* The agent as a host of jfr_vm.h. */
#include "jni/agent/agent.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attach/error.h"
#include "attach/wire.h"
#include "jfr/runtime/gate.h"
#include "jfr/runtime/start_up.h"
#include "jfr/runtime/unrecorded.h"
#include "jfr_vm.h"
#include "jni/agent/background.h"
#include "jni/agent/clients.h"
#include "jni/agent/commands.h"
#include "jni/agent/handover.h"
#include "jni/agent/takeover.h"
#include "jni/events/events.h"
#include "jni/events/periodic/periodic.h"
#include "jni/events/threads/mixed_profile.h"
#include "jni/hotspot/flags.h"
#include "jni/hotspot/mount.h"
#include "jni/java/java.h"
#include "jni/natives/box_repository.h"
#include "jni/natives/c_events.h"
#include "jni/natives/life_cycle.h"
#include "jni/natives/logging.h"
#include "jni/natives/set_up.h"
#include "jni/probes/switch.h"
#include "jni/stacks/stacks.h"
#include "jni/trace/trace.h"
#include "os/loaded_files.h"
#include "os/log.h"
#include "os/macros.h"

static pthread_once_t takeover_once = PTHREAD_ONCE_INIT;

/* A recording that cannot be started is no reason to stop the application. */
static bool run_options(const struct jfrc_options *options)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    JNIEnv *env;
    jfrc_background_note_options_taken();
    if ((*jvm->vm)->GetEnv(jvm->vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK)
        return false;
    /* System.loadLibrary() brings none, and holds a lock. */
    if (options->count == 0 && jfrc_gate_is_closed())
        return true;
    jfrc_gate_pass();
    if (jfrc_options_find(options, "repository"))
        jfrc_box_repository_refrain();
    else if (jfrc_process_is_enabled) /* else when the front end is first used */
        jfrc_box_repository_adopt(env);
    return jfrc_command_run_options(jvm, env, options);
}

static const struct jfrc_controller controller = {
    .on_chunk_full = jfrc_life_cycle_on_chunk_full,
    .bound_recordings = jfrc_box_repository_bound,
    .run_options = run_options,
    .bind_types = jfrc_c_types_bind_anywhere,
    .thread = jfrc_c_caller_thread,
    .stack = jfrc_c_caller_stack,
    .interpreter = jfrc_stacks_interpreter,
    .is_still_mounted = jfrc_mount_lasts,
};

static bool finish_start_up(JNIEnv *env)
{
    if (jfrc_takeover_finish(jfrc_jvm(env), env))
        return jfr_vm_on_create_vm_3() == JFRC_OK;
    return jfrc_handover_run(jfrc_jvm(env), env);
}

static bool on_vm_init(JNIEnv *env)
{
    if (!jfrc_takeover_finish(jfrc_jvm(env), env))
        return jfrc_handover_run(jfrc_jvm(env), env);
    return jfrc_background_start(jfrc_jvm(env), env) || jfr_vm_on_create_vm_3() == JFRC_OK;
}

static void begin_takeover(void)
{
    jfrc_takeover_begin(jfrc_jvm_if_ready(), &controller, on_vm_init);
}

static bool apply_own_options(const struct jfrc_options *options)
{
    if (jfrc_options_find(options, "log"))
        jfrc_logging_take_over();
    if (jfrc_options_find(options, "stacks"))
        jfrc_stacks_set_walker((enum jfrc_stack_walker)jfrc_options_number(options, "stacks"));
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    if (jfrc_options_number(options, "help"))
        jfrc_options_print(stdout, jvm->jdk->feature);
    jfrc_background_take_options(jvm, options);
    jfrc_events_take_options(options);
    return jfrc_mixed_profile_take_options(options) && jfrc_periodic_take_options(options) &&
           jfrc_probes_take_options(jvm->vm, options) && jfrc_trace_take_options(jvm, options);
}

/* False if the options are wrong. A black box that cannot be had is no reason to stop the application. */
static bool begin_start_up(const struct jfrc_jvm *jvm, const char *options, bool *lacks_box)
{
    if (jfrc_start_up_add_options(options, jvm->jdk->feature, ~0U, apply_own_options) != JFRC_OK)
        return false;
    jfr_vm_on_create_vm_1(jvm->is_switched_off);
    *lacks_box = jfr_vm_on_create_vm_2() != JFRC_OK;
    pthread_once(&takeover_once, begin_takeover);
    return true;
}

static bool keep_for_handover(const char *options)
{
    return jfrc_start_up_add_options(options, JFRC_ANY_JDK, ~0U, NULL) == JFRC_OK;
}

jint jfrc_agent_on_load(JavaVM *vm, const char *options)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_of(vm);
    if (jvm)
        return begin_start_up(jvm, options, &(bool){0}) ? JNI_OK : JNI_ERR;
    if ((jvm = jfrc_handover_jvm(vm)))
        jfrc_handover_run_later(jvm);
    return keep_for_handover(options) ? JNI_OK : JNI_ERR;
}

/* Of a client's options, those that are not for the front end. For the caller to free. */
static char *list_own_options(const struct jfrc_options *options)
{
    char *list = NULL;
    FILE *out = open_memstream(&list, &(size_t){0});
    for (size_t i = 0; out && i < options->count; i++) {
        const struct jfrc_option *option = &options->items[i];
        if ((option->use == JFRC_FOR_LIBRARY || option->use == JFRC_FOR_NOTHING) &&
            strcmp(option->key, "help") != 0)
            fprintf(out, "%s=\"%s\",", option->key, option->text);
    }
    return out && fclose(out) == 0 ? list : NULL;
}

static bool find_own_recorder(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_options *options,
                              FILE *out)
{
    if (!jvm || !jfrc_handover_is_possible(jvm, env))
        return jfrc_attach_fail("jfrcore cannot record this JVM: %s", jfrc_takeover_why_aside());
    fprintf(out, JFRC_HOTSPOT_IN_CHARGE "%s.\n",
            jfrc_options_any(options, JFRC_FOR_LIBRARY) ? ", and ignores jfrcore's options" : "");
    return true;
}

/* True if some recorder can take commands. */
static bool find_recorder(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_options *options,
                          FILE *out)
{
    static pthread_mutex_t lock =
        PTHREAD_MUTEX_INITIALIZER; /* else one client finds another's work half done */
    char *own_options = list_own_options(options);
    pthread_mutex_lock(&lock);
    bool lacks_box = false;
    bool has_begun = own_options && begin_start_up(jvm, own_options, &lacks_box);
    bool is_ours = has_begun && finish_start_up(env);
    pthread_mutex_unlock(&lock);
    free(own_options);
    if (!has_begun)
        return jfrc_attach_fail("the JVM refuses one of jfrcore's own options: its standard error says why");
    if (is_ours)
        return !lacks_box ||
               jfrc_attach_fail("the JVM cannot keep that black box: its standard error says why");
    return find_own_recorder(jvm, env, options, out);
}

/* Without loading it, after which it would be too late to take over. */
static bool is_front_end_loaded(JNIEnv *env)
{
    jclass(JNICALL * find)(JNIEnv *, jobject loader, jstring name) =
        dlsym(RTLD_DEFAULT, "JVM_FindLoadedClass");
    jstring name = jfrc_java_string(env, JFRC_JVM_CLASS);
    bool is_loaded = !find || !name || find(env, NULL, name);
    return jfrc_java_failed(env) || is_loaded;
}

static bool run_command(JNIEnv *env, const struct jfrc_recording_command *command,
                        const struct jfrc_options *options, FILE *out)
{
    /* Only a start is a reason to change the JVM's recorder. */
    if (strcmp(command->name, "start") != 0 && !is_front_end_loaded(env))
        return strcmp(command->name, "check") == 0
                   ? fputs(JFRC_NO_RECORDINGS, out) >= 0
                   : jfrc_attach_fail("cannot %s the recording: this JVM has none", command->name);
    JavaVM *vm;
    (*env)->GetJavaVM(env, &vm);
    bool is_known = jfrc_jvm_of(vm);
    const struct jfrc_jvm *jvm = is_known ? jfrc_jvm_of(vm) : jfrc_handover_jvm(vm);
    return (is_known ? find_recorder : find_own_recorder)(jvm, env, options, out) &&
           (!jfrc_options_any(options, JFRC_FOR_CONFIGURE) ||
            jfrc_command_configure(jvm, env, options, out)) &&
           jfrc_command_run(jvm, env, command, options, out);
}

/* The jar's class knows these numbers. */
enum outcome {
    DONE = 0,
    FAILED = 1,
    BAD_OPTION = 2,
};

static enum outcome start_in_running_vm(JavaVM *vm, const char *options)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_of(vm);
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK)
        return FAILED;
    if (jvm ? !begin_start_up(jvm, options, &(bool){0}) : !keep_for_handover(options))
        return BAD_OPTION;
    /* The jar and jcmd send those. A load without options may run those of -agentpath. */
    jfrc_command_has_utf8_names = options != NULL;
    bool is_done =
        jvm ? finish_start_up(env) : jfrc_handover_jvm(vm) && jfrc_handover_run(jfrc_handover_jvm(vm), env);
    jfrc_command_has_utf8_names = false;
    return is_done ? DONE : FAILED;
}

jint jfrc_agent_on_attach(JavaVM *vm, const char *options)
{
    if (options && strncmp(options, JFRC_CLIENT_OPTION, strlen(JFRC_CLIENT_OPTION)) == 0)
        return jfrc_clients_connect(vm, options + strlen(JFRC_CLIENT_OPTION), run_command) ? JNI_OK : JNI_ERR;
    return start_in_running_vm(vm, options) == DONE ? JNI_OK : JNI_ERR;
}

static jint JNICALL start_from_jar(JNIEnv *env, jclass unused JFRC_UNUSED, jbyteArray options)
{
    JavaVM *vm;
    jbyte *text = (*env)->GetByteArrayElements(env, options, NULL);
    if (!text)
        return FAILED;
    (*env)->GetJavaVM(env, &vm);
    enum outcome outcome = start_in_running_vm(vm, (const char *)text);
    (*env)->ReleaseByteArrayElements(env, options, text, JNI_ABORT);
    return (jint)outcome;
}

/* If it is the jar that loads us, some of its options must come before anything else is done. */
static bool bind_jar(JavaVM *vm)
{
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_OK)
        return false;
    jclass class = (*env)->FindClass(env, "jfrcore/Jfrcore"); /* through the loader that is loading us */
    jfieldID is_loading = class ? (*env)->GetStaticFieldID(env, class, "isLoading", "Z") : NULL;
    JNINativeMethod start = jfrc_java_native("start", "([B)I", start_from_jar);
    bool is_bound = !jfrc_java_failed(env) && is_loading &&
                    (*env)->GetStaticBooleanField(env, class, is_loading) &&
                    (*env)->RegisterNatives(env, class, &start, 1) == JNI_OK;
    return !jfrc_java_failed(env) && is_bound;
}

jint jfrc_agent_on_load_library(JavaVM *vm)
{
    if (bind_jar(vm))
        return JNI_VERSION_1_8;
    bool was_in_charge = jfrc_process_controller();
    /* The JVM finds our JNI_OnLoad through any library that links us and has none of its own. */
    char *user = jfrc_agent_on_attach(vm, NULL) == JNI_OK && !was_in_charge
                     ? jfrc_loaded_library_that_needs("libjfrcore.so")
                     : NULL;
    if (user)
        jfrc_log(
            JFRC_LOG_WARNING,
            "jfrcore is now this JVM's Flight Recorder, because %s links it and has no JNI_OnLoad. Give it "
            "one to keep HotSpot's, or load jfrcore first to choose this",
            user);
    free(user);
    return JNI_VERSION_1_8;
}

/* Not before there is a VM: what is not found in it is never looked for again. */
static enum jfrc_foreign_runtime look_at_vm(void)
{
    if (!jfrc_library_is_loaded("libjvm.so"))
        return JFRC_NO_RUNTIME;
    jint(JNICALL * list_vms)(JavaVM **, jsize, jsize *) = dlsym(RTLD_DEFAULT, "JNI_GetCreatedJavaVMs");
    JavaVM *vm;
    jsize count = 0;
    static _Atomic bool has_seen_vm; /* it is off the list once it is destroyed */
    if (!has_seen_vm && (!list_vms || list_vms(&vm, 1, &count) != JNI_OK || count == 0))
        return JFRC_NO_RUNTIME;
    has_seen_vm = true;
    return jfrc_vm_flag_is_on("FlightRecorder") ? JFRC_RUNTIME_RECORDS : JFRC_RUNTIME_IS_IDLE;
}

__attribute__((constructor(101))) static void offer_witness(void)
{
    jfrc_unrecorded_set_witness(look_at_vm);
}
