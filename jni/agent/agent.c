/* The ways in: -agentpath, System.loadLibrary, and loading the agent into a running VM. */
#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

#include "jfr/recorder/clock.h"
#include "jni/agent/commands.h"
#include "jni/agent/takeover.h"
#include "jni/java.h"
#include "jni/natives/life_cycle.h"
#include "jni/natives/logging.h"
#include "jni/stacks/stacks.h"

/* The options of each -agentpath, waiting for the VM to start. Only its main thread touches them. */
static struct pending {
    struct jfrc_options options;
    struct pending *next;
} * pending;

static pthread_once_t takeover_once = PTHREAD_ONCE_INIT;

static bool is_set(const struct jfrc_options *options, const char *key)
{
    const struct jfrc_option *option = jfrc_options_find(options, key);
    return option && option->number;
}

static void apply_own_options(const struct jfrc_options *options)
{
    const struct jfrc_option *option;
    if ((option = jfrc_options_find(options, "log")))
        jfrc_logging_take_over((enum jfrc_log_level)option->number);
    if ((option = jfrc_options_find(options, "stacks")))
        jfrc_stacks_set_walker((enum jfrc_stack_walker)option->number);
    jfrc_clock_start(!jfrc_options_find(options, "clock") || is_set(options, "clock"));

    for (option = options->items; option < options->items + options->count; option++) {
        if (option->use == JFRC_FOR_NOTHING)
            jfrc_log(JFRC_LOG_WARNING, "the option '%s' has no effect", option->key);
        else if (option->use == JFRC_FOR_START && !jfrc_options_find(options, "start"))
            jfrc_log(JFRC_LOG_WARNING, "the option '%s' has no effect without 'start'", option->key);
    }
}

/* A recording that cannot be started is no reason to stop the application. */
static bool run_commands(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_options *options)
{
    bool configured =
        !jfrc_options_any(options, JFRC_FOR_CONFIGURE) || jfrc_command_configure(jvm, env, options);
    if (!is_set(options, "start"))
        return configured;
    jfrc_life_cycle_enable();
    return jfrc_command_start(jvm, env, options) && configured;
}

static void on_vm_init(JNIEnv *env)
{
    const struct jfrc_jvm *jvm = jfrc_jvm(env);
    bool is_ours = jfrc_takeover_finish(jvm, env);
    while (pending) {
        struct pending *first = pending;
        pending = first->next;
        if (is_ours)
            run_commands(jvm, env, &first->options);
        jfrc_options_free(&first->options);
        free(first);
    }
}

static void begin_takeover(void)
{
    jfrc_takeover_begin(jfrc_jvm_if_ready(), on_vm_init);
}

/* False if the options are wrong. On a VM that we stand aside from, they are not even read. */
static bool load(const struct jfrc_jvm *jvm, const char *text, struct jfrc_options *options)
{
    *options = (struct jfrc_options){0};
    if (!jvm)
        return true;
    if (!jfrc_options_parse(text, jvm->front_end->feature, options))
        return false;
    apply_own_options(options);
    pthread_once(&takeover_once, begin_takeover);
    return true;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *text, void *reserved JFRC_UNUSED)
{
    struct pending *entry = calloc(1, sizeof *entry);
    if (!entry)
        return JNI_OK;
    LL_APPEND(pending, entry);
    return load(jfrc_jvm_of(vm), text, &entry->options) ? JNI_OK : JNI_ERR;
}

static bool load_into_running_vm(JavaVM *vm, const char *text)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_of(vm);
    struct jfrc_options options;
    JNIEnv *env;
    bool done = load(jvm, text, &options) && jvm &&
                (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) == JNI_OK &&
                jfrc_takeover_finish(jvm, env) && run_commands(jvm, env, &options);
    jfrc_options_free(&options);
    return done;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *text, void *reserved JFRC_UNUSED)
{
    return load_into_running_vm(vm, text) ? JNI_OK : JNI_ERR;
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved JFRC_UNUSED)
{
    load_into_running_vm(vm, NULL);
    return JNI_VERSION_1_8;
}
