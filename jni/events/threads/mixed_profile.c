#include "jni/events/threads/mixed_profile.h"

#include "jfr/runtime/process.h"
#include "jfr/sampler/profile.h"
#include "jfr/sampler/stacks.h"
#include "jni/events/threads/method_ids.h"
#include "jni/events/threads/profiled_threads.h"
#include "jni/hotspot/flags.h"
#include "jni/hotspot/recorder.h"
#include "jni/hotspot/sample.h"
#include "jni/hotspot/threads.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/objects/threads.h"
#include "jni/stacks/raw_stack.h"
#include "jni/stacks/stacks.h"
#include "os/log.h"

#define LACKS_SAMPLES "a chunk may lack the last samples: the thread jfrcore-sampler does not answer"

static struct jfrc_vm_type execution_type = {.name = "jdk.ExecutionSample"};
static _Atomic uint64_t cpu_ns, wall_ns;
static _Atomic bool is_recording;

/* The sampling thread's. Handlers read the depth, which is set once. */
static JNIEnv *env;
static jvmtiEnv *class_watcher;
static size_t depth;

static struct jfrc_raw_stack *emptied_stack(struct jfrc_sample *sample)
{
    struct jfrc_raw_stack *stack = sample->own;
    *stack = (struct jfrc_raw_stack){.capacity = depth};
    return stack;
}

static void walk_interrupted(struct jfrc_sample *sample, const ucontext_t *context)
{
    struct jfrc_raw_stack *stack = emptied_stack(sample);
    const struct jfrc_unwound *native = &sample->native;
    const void *thread = jfrc_process_is_recording() ? jfrc_profiled_thread_walked(sample->thread) : NULL;
    bool is_foreign = native->end == JFRC_UNWOUND_FOREIGN,
         is_in_java = thread && jfrc_hotspot_is_in_java(thread);
    if (native->end == JFRC_UNWOUND_WHOLE ||
        (thread && !is_in_java && jfrc_hotspot_sample_last_frame(thread, true, stack)))
        return;
    if (thread && !(native->count > 0 && is_foreign &&
                    jfrc_hotspot_sample_caller(thread, native->pc, native->sp, native->fp, stack)))
        jfrc_hotspot_sample_self(thread, context, stack);
    if (stack->count == 0 && is_foreign && !is_in_java) /* the VM's own code calls stubs too */
        jfrc_unwind_interrupted(context, false, &sample->native);
}

static void walk_blocked(struct jfrc_sample *sample)
{
    struct jfrc_raw_stack *stack = emptied_stack(sample);
    const void *thread = jfrc_process_is_recording() ? jfrc_profiled_thread_walked(sample->thread) : NULL;
    if (thread && !jfrc_hotspot_sample_last_frame(thread, false, stack))
        stack->count = 0;
}

static void describe(const struct jfrc_sample *sample,
                     void (*sink)(const struct jfrc_sample *sample, jfrc_ref stack))
{
    const struct jfrc_raw_stack *stack = sample->own;
    if (!jfrc_java_push_frame(env, 16))
        return;
    if (jfrc_vm_event_open()) {
        jfrc_ref java = stack->count > 0 ? jfrc_raw_stack_ref(jfrc_jvm_if_ready(), env, stack) : 0;
        sink(sample, jfrc_sampled_stack_ref(&sample->native, sample->native.count, java));
    }
    (*env)->PopLocalFrame(env, NULL);
}

static bool find_thread(pid_t id, uint64_t ticks, jfrc_ref *ref)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    jthread thread = jfrc_profiled_thread_find(id, ticks);
    if (thread && jfrc_thread_is_excluded(jvm, thread))
        return false;
    if (thread && jfrc_java_push_frame(env, 16)) {
        *ref = jfrc_thread_ref(jvm, env, thread);
        (*env)->PopLocalFrame(env, NULL);
    }
    return true;
}

static const char *blocked_state(pid_t id)
{
    jvmtiEnv *jvmti = jfrc_jvm_if_ready()->jvmti;
    jthread thread = jfrc_profiled_thread_find(id, UINT64_MAX);
    jint state = 0;
    if (thread)
        (*jvmti)->GetThreadState(jvmti, thread, &state);
    bool is_timed = state & JVMTI_THREAD_STATE_WAITING_WITH_TIMEOUT;
    if (state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER)
        return "STATE_BLOCKED_ON_MONITOR_ENTER";
    if (state & JVMTI_THREAD_STATE_IN_OBJECT_WAIT)
        return is_timed ? "STATE_IN_OBJECT_WAIT_TIMED" : "STATE_IN_OBJECT_WAIT";
    if (state & JVMTI_THREAD_STATE_PARKED)
        return is_timed ? "STATE_PARKED_TIMED" : "STATE_PARKED";
    return NULL;
}

static bool watch_classes(const struct jfrc_jvm *jvm, bool on)
{
    const jvmtiEventCallbacks callbacks = {.ClassPrepare = jfrc_method_ids_make};
    if (!class_watcher && (*jvm->vm)->GetEnv(jvm->vm, (void **)&class_watcher, JVMTI_VERSION_1_2) != JNI_OK)
        return false;
    (*class_watcher)->SetEventCallbacks(class_watcher, &callbacks, sizeof callbacks);
    return (*class_watcher)
               ->SetEventNotificationMode(class_watcher, on ? JVMTI_ENABLE : JVMTI_DISABLE,
                                          JVMTI_EVENT_CLASS_PREPARE, NULL) == JVMTI_ERROR_NONE;
}

static const char *prepare(const struct jfrc_jvm *jvm)
{
    jthread self = jfrc_thread_current(jvm); /* none once the VM has died */
    if (self && jfrc_vm_events_are_imported && jfrc_hotspot_recorder.exclude)
        jfrc_hotspot_recorder.exclude(env, NULL, self);
    jfrc_stacks_prepare(jvm, env);
    jfrc_threads_prepare(jvm, env);
    if (!jfrc_hotspot_can_walk() || !jfrc_hotspot_can_sample() || !watch_classes(jvm, true))
        return "this VM's frames cannot be read from a signal handler";
    jfrc_vm_describe_all_compiled_code(true);
    jfrc_method_ids_make_all(class_watcher, env);
    jfrc_profiled_threads_open(env);
    return NULL;
}

static const char *join(size_t *own_bytes)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    if (!(env = jfrc_jvm_join(jvm, "jfrcore-sampler")))
        return "the VM refuses a thread";
    const char *obstacle = "out of memory";
    if (jfrc_java_push_frame(env, 16)) {
        obstacle = prepare(jvm);
        (*env)->PopLocalFrame(env, NULL);
    }
    if (obstacle)
        (*jvm->vm)->DetachCurrentThread(jvm->vm);
    if (!depth)
        depth = jfrc_stacks_depth();
    *own_bytes = sizeof(struct jfrc_raw_stack) + depth * sizeof(struct jfrc_java_frame);
    return obstacle;
}

static void leave(void)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    jfrc_profiled_threads_close(env);
    watch_classes(jvm, false);
    (*jvm->vm)->DetachCurrentThread(jvm->vm);
}

static void end_round(bool ends_chunk JFRC_UNUSED)
{
    jfrc_profiled_threads_sweep(env);
}

static const struct jfrc_profile_host host = {
    .execution_type = &execution_type,
    .has_generated_code = true,
    .walk_interrupted = walk_interrupted,
    .walk_blocked = walk_blocked,
    .join = join,
    .leave = leave,
    .hold_threads = jfrc_profiled_threads_hold,
    .describe = describe,
    .end_round = end_round,
    .find_thread = find_thread,
    .blocked_state = blocked_state,
};

bool jfrc_mixed_profile_take_options(const struct jfrc_options *options)
{
    const struct jfrc_option *cpu = jfrc_options_find(options, "cpu"),
                             *wall = jfrc_options_find(options, "wall");
    struct jfrc_intervals intervals = {cpu ? (uint64_t)cpu->number : cpu_ns,
                                       wall ? (uint64_t)wall->number : wall_ns};
    if (!cpu && !wall)
        return true;
    if (!jfrc_profile_check(intervals))
        return false;
    jfrc_profile_declare(intervals);
    cpu_ns = intervals.cpu_ns;
    wall_ns = intervals.wall_ns;
    if (is_recording)
        jfrc_profile_set(&host, intervals);
    return true;
}

void jfrc_mixed_profile_begin(void)
{
    is_recording = true;
    jfrc_profile_set(&host, (struct jfrc_intervals){cpu_ns, wall_ns});
}

static bool catch_up(bool ends_chunk)
{
    return !(cpu_ns || wall_ns) || jfrc_profile_catch_up(ends_chunk);
}

void jfrc_mixed_profile_on_vm_death(void)
{
    if (is_recording && !catch_up(true))
        jfrc_log_last_words(LACKS_SAMPLES, ""); /* the log function may be suspended too */
}

void jfrc_mixed_profile_end(void)
{
    is_recording = false;
    jfrc_profile_set(NULL, (struct jfrc_intervals){0});
    if (!catch_up(false))
        jfrc_log(JFRC_LOG_WARNING, LACKS_SAMPLES);
}

void jfrc_mixed_profile_end_chunk(void)
{
    if (is_recording && !catch_up(true))
        jfrc_log(JFRC_LOG_WARNING, LACKS_SAMPLES);
}

bool jfrc_mixed_profile_writes(int64_t type_id)
{
    return cpu_ns && type_id == jfrc_vm_type_id(&execution_type);
}
