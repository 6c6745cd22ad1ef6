#include "jni/events/events.h"

#include <pthread.h>
#include <string.h>

#include "jni/events/heap/leaks.h"
#include "jni/events/merge/merge.h"
#include "jni/events/periodic/periodic.h"
#include "jni/events/source/pending.h"
#include "jni/events/source/source.h"
#include "jni/events/source/worker.h"
#include "jni/events/threads/lives.h"
#include "jni/events/threads/mixed_profile.h"
#include "jni/events/threads/profiled_threads.h"
#include "jni/events/threads/sampled_threads.h"
#include "jni/events/threads/samples.h"
#include "jni/events/unrecorded.h"
#include "jni/events/vm/shutdown.h"
#include "jni/hotspot/method_wrapper.h"
#include "jni/hotspot/recorder.h"
#include "jni/java/java.h"
#include "jni/objects/threads.h"
#include "jni/stacks/stacks.h"
#include "os/log.h"

#define LACKS_EVENTS "a chunk may lack the VM's last events: "
#define NO_ANSWER "the thread jfrcore-events does not answer"

static struct state {
    const struct jfrc_source *source;
    bool is_on, has_complained, has_told_of_binding;
} states[] = {
    {.source = &jfrc_gc_source},           {.source = &jfrc_leak_source},
    {.source = &jfrc_allocation_source},   {.source = &jfrc_monitor_enter_source},
    {.source = &jfrc_monitor_wait_source}, {.source = &jfrc_park_source},
    {.source = &jfrc_sleep_source},        {.source = &jfrc_thread_source},
    {.source = &jfrc_class_load_source},   {.source = &jfrc_shutdown_source},
    {.source = &jfrc_sample_source},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards `states` */
static _Atomic bool is_recording, is_prepared, has_capacity_option, have_settings_changed;
static const struct jfrc_worker_jobs jobs = {jfrc_java_samples_take, jfrc_java_samples_due_ns,
                                             jfrc_pending_write_all};

void jfrc_events_take_options(const struct jfrc_options *options)
{
    jfrc_merge_take_options(options);
    if (jfrc_options_find(options, JFRC_LEAKS_OPTION)) {
        jfrc_leaks_set_capacity(jfrc_options_number(options, JFRC_LEAKS_OPTION));
        has_capacity_option = true;
    }
}

static bool is_wanted(const struct jfrc_source *source)
{
    struct jfrc_vm_type *const *type = source->types;
    while (*type && !jfrc_vm_type_is_on(*type))
        type++;
    return *type && is_recording;
}

/* All the Java code that the sources need is run here, and not where the application is interrupted. */
static bool prepare(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    bool is_needed = false;
    for (size_t i = 0; i < JFRC_COUNT(states); i++)
        is_needed |= is_wanted(states[i].source);
    if (!is_needed || !jfrc_java_push_frame(env, 16))
        return false;
    jfrc_stacks_prepare(jvm, env);
    jfrc_threads_prepare(jvm, env);
    (*env)->PopLocalFrame(env, NULL);

    pthread_mutex_lock(&lock);
    if (!is_prepared && (jfrc_source_jvmti || (*jvm->vm)->GetEnv(jvm->vm, (void **)&jfrc_source_jvmti,
                                                                 JVMTI_VERSION_1_2) == JNI_OK))
        is_prepared = jfrc_worker_start(&jobs);
    pthread_mutex_unlock(&lock);
    return is_prepared;
}

static void follow(JNIEnv *env, struct state *state)
{
    bool on = is_wanted(state->source);
    if (on == state->is_on || !jfrc_java_push_frame(env, 16))
        return;
    state->is_on = on;
    state->has_told_of_binding = false;
    const char *obstacle = state->source->turn(env, on);
    (*env)->PopLocalFrame(env, NULL);
    if (obstacle && on && !state->has_complained) {
        state->has_complained = true;
        jfrc_log(JFRC_LOG_WARNING, "%s is not recorded: %s", state->source->types[0]->name, obstacle);
    }
}

void jfrc_events_follow_settings(JNIEnv *env)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    have_settings_changed = true;
    if (!jvm || (!is_prepared && !prepare(jvm, env)))
        return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < JFRC_COUNT(states); i++)
        follow(env, &states[i]);
    pthread_mutex_unlock(&lock);
}

void jfrc_events_choose_source(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    bool is_needed = jfrc_merge_is_wanted() && (has_capacity_option || jvm->jdk->reads_options_late);
    if (is_needed && !jfrc_hotspot_set_old_object_count(jvm->vm, (int64_t)jfrc_leaks_capacity()) &&
        has_capacity_option)
        jfrc_log(JFRC_LOG_WARNING, "this VM takes " JFRC_LEAKS_OPTION " only from -XX:FlightRecorderOptions");
    jfrc_merge_create(jvm, env);
}

void jfrc_events_begin(JNIEnv *env)
{
    jfrc_merge_begin(env);
    jfrc_mixed_profile_begin();
    is_recording = true;
    jfrc_events_follow_settings(env);
}

static bool is_recorded(int64_t type_id)
{
    const char *name = jfrc_vm_type_name(type_id);
    if (jfrc_vm_events_are_imported)
        return strcmp(name, "jdk.Flush") != 0;
    for (size_t i = 0; i < JFRC_COUNT(states); i++) {
        for (struct jfrc_vm_type *const *type = states[i].source->types; *type; type++) {
            if (strcmp((*type)->name, name) == 0)
                return true;
        }
    }
    return strcmp(name, "jdk.DataLoss") == 0 || jfrc_periodic_is_ours(type_id);
}

static void look_at_settings(void)
{
    if (is_recording && atomic_exchange(&have_settings_changed, false))
        jfrc_warn_of_unrecorded(jfrc_jvm_if_ready(), is_recorded);
}

/* The holder of the lock may be suspended, and there is a next time. */
static void mend_wrappers(JNIEnv *env)
{
    if (!is_prepared || pthread_mutex_trylock(&lock) != 0)
        return;
    for (struct state *state = states; state < states + JFRC_COUNT(states); state++) {
        struct jfrc_method_wrapper *wrapper = state->is_on ? state->source->wrapper : NULL;
        if (wrapper && jfrc_method_wrapper_mend(env, wrapper) && !state->has_told_of_binding) {
            state->has_told_of_binding = true;
            jfrc_log(JFRC_LOG_WARNING, "%s may be incomplete: another agent has bound the native method %s",
                     state->source->types[0]->name, wrapper->name);
        }
    }
    pthread_mutex_unlock(&lock);
}

void jfrc_events_flush(JNIEnv *env)
{
    look_at_settings();
    mend_wrappers(env);
    jfrc_merge_catch_up(env);
}

static bool catch_up(void)
{
    return jfrc_worker_catch_up() || jfrc_pending_count() == 0;
}

static void write_pending(JNIEnv *env)
{
    if (!is_prepared || !is_recording)
        return;
    mend_wrappers(env);
    jfrc_shutdown_check(env);
    if (!catch_up())
        jfrc_log(JFRC_LOG_WARNING, LACKS_EVENTS NO_ANSWER);
}

void jfrc_events_end_chunk(JNIEnv *env)
{
    look_at_settings();
    jfrc_mixed_profile_end_chunk();
    jfrc_merge_end_chunk(env);
    write_pending(env);
}

void jfrc_events_end(JNIEnv *env)
{
    look_at_settings();
    jfrc_mixed_profile_end();
    jfrc_merge_end(env);
    write_pending(env);
    is_recording = false;
    jfrc_events_follow_settings(env);
}

void jfrc_events_on_vm_death(JNIEnv *env)
{
    jfrc_mixed_profile_on_vm_death();
    bool is_whole = jfrc_merge_on_vm_death(env);
    if ((is_prepared && is_recording && !catch_up()) || !is_whole)
        jfrc_log_last_words(LACKS_EVENTS, NO_ANSWER); /* the log function may be suspended too */
}

void jfrc_events_on_thread_start(JNIEnv *env, jthread thread)
{
    jfrc_merge_on_thread_start();
    jfrc_profiled_threads_on_start(env, thread);
    if (!is_prepared || jfrc_is_worker())
        return;
    jfrc_sampled_threads_on_start(env, thread);
    jfrc_lives_on_thread_start(env, thread);
}

void jfrc_events_on_thread_end(JNIEnv *env, jthread thread)
{
    jfrc_profiled_threads_on_end();
    if (!is_prepared)
        return;
    jfrc_sampled_threads_on_end(env, thread);
    jfrc_lives_on_thread_end(env);
}
