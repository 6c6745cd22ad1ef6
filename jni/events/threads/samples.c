#include "jni/events/threads/samples.h"

#include <stdlib.h>

#include "jfr/sampler/schedule.h"
#include "jfr/sampler/signals.h"
#include "jni/events/source/source.h"
#include "jni/events/source/worker.h"
#include "jni/events/threads/method_ids.h"
#include "jni/events/threads/sampled_threads.h"
#include "jni/hotspot/flags.h"
#include "jni/hotspot/sample.h"
#include "jni/hotspot/threads.h"
#include "jni/java/java.h"
#include "jni/objects/threads.h"
#include "jni/stacks/raw_stack.h"
#include "jni/stacks/stacks.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/time.h"

enum {
    JAVA_THREADS_A_PERIOD = 16,
    POLLED_THREADS_A_PERIOD = 64,
};

static struct jfrc_vm_type execution_type = {.name = "jdk.ExecutionSample"},
                           native_type = {.name = "jdk.NativeMethodSample"};

static struct schedule {
    struct jfrc_vm_type *type;
    struct jfrc_sample_schedule times;
} in_java = {.type = &execution_type}, in_native = {.type = &native_type};

static _Atomic bool is_wanted;
static bool is_running, uses_signals;

static const char *turn(JNIEnv *env JFRC_UNUSED, bool on)
{
    jfrc_vm_describe_all_compiled_code(on);
    is_wanted = on;
    jfrc_worker_wake();
    return NULL;
}

const struct jfrc_source jfrc_sample_source = {JFRC_TYPES(&execution_type, &native_type), turn, NULL};

static void watch_classes(JNIEnv *env, bool on)
{
    jfrc_source_watch(JVMTI_EVENT_CLASS_PREPARE, JFRC_CALLBACK(ClassPrepare), jfrc_method_ids_make, NULL, on);
    if (on)
        jfrc_method_ids_make_all(jfrc_source_jvmti, env);
}

/* Its frames are a virtual thread's, mostly on the heap, and nothing tells a signal handler which thread's.
 */
static bool is_carrier(JNIEnv *env, jthread thread)
{
    static jclass carrier_class;
    static bool has_warned;
    if (!carrier_class && jfrc_jvm_if_ready()->jdk->has_virtual_threads)
        carrier_class = (*env)->NewGlobalRef(env, jfrc_java_class(env, "jdk/internal/misc/CarrierThread"));
    bool is_one = carrier_class && (*env)->IsInstanceOf(env, thread, carrier_class);
    if (is_one && !has_warned)
        jfrc_log(JFRC_LOG_WARNING,
                 "virtual threads and their carriers are not sampled: that needs vmevents=hotspot");
    has_warned |= is_one;
    return is_one;
}

static void write_sample(JNIEnv *env, struct jfrc_vm_type *type, jthread thread, uint64_t ticks,
                         const struct jfrc_raw_stack *stack)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    if (!jfrc_thread_is_excluded(jvm, thread) && !is_carrier(env, thread))
        JFRC_VM_EVENT(type, ticks, JFRC_REF("sampledThread", jfrc_thread_ref(jvm, env, thread)),
                      JFRC_REF("stackTrace", jfrc_raw_stack_ref(jvm, env, stack)),
                      JFRC_TEXT("state", "STATE_RUNNABLE"));
}

static void write_answer(void *env, const struct jfrc_sampled_thread *thread, uint64_t ticks,
                         const void *stack)
{
    write_sample(env, &execution_type, thread->object, ticks,
                 stack ? stack : &(struct jfrc_raw_stack){.end = JFRC_STACK_BROKEN});
}

static void *create_stack(void)
{
    return jfrc_raw_stack_create();
}

static bool walk_if_in_java(const void *thread, const ucontext_t *context, void *stack)
{
    bool is_in_java = jfrc_hotspot_is_in_java(thread);
    if (is_in_java)
        jfrc_hotspot_sample_self(thread, context, stack);
    return is_in_java;
}

static const struct jfrc_walker walker = {create_stack, walk_if_in_java};

static bool ask_if_in_java(struct jfrc_sampled_thread *thread, void *context)
{
    size_t *left = context;
    if (thread->walked && jfrc_hotspot_is_in_java(thread->walked) && jfrc_signals_ask(thread))
        --*left;
    return *left > 0;
}

struct native_sample {
    struct jfrc_raw_stack *stack;
    jthread thread;
};

/* A signal would break into its system call, and not all native code is ready for that. */
static bool walk_if_in_native(struct jfrc_sampled_thread *thread, void *context)
{
    struct native_sample *sample = context;
    if (thread->walked && jfrc_hotspot_is_in_native(thread->walked) &&
        jfrc_hotspot_sample_native(thread->walked, sample->stack))
        sample->thread = thread->object;
    return !sample->thread;
}

static void sample_a_native_thread(JNIEnv *env)
{
    struct native_sample sample = {jfrc_raw_stack_create(), NULL};
    if (sample.stack)
        jfrc_sampler_visit(&in_native.times.position, walk_if_in_native, &sample);
    if (sample.thread)
        write_sample(env, &native_type, sample.thread, jfrc_clock_ticks(), sample.stack);
    free(sample.stack);
}

struct chosen {
    size_t count;
    const struct jfrc_sampled_thread *threads[POLLED_THREADS_A_PERIOD];
};

static bool choose(struct jfrc_sampled_thread *thread, void *context)
{
    struct chosen *chosen = context;
    chosen->threads[chosen->count++] = thread;
    return chosen->count < POLLED_THREADS_A_PERIOD;
}

/* For a VM whose frames we cannot read. It stops each thread at a safepoint. */
static void sample_through_jvmti(JNIEnv *env, struct schedule *schedule, size_t wanted_count)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    const jint mask =
        JVMTI_THREAD_STATE_RUNNABLE | JVMTI_THREAD_STATE_IN_NATIVE | JVMTI_THREAD_STATE_SUSPENDED;
    jint wanted = JVMTI_THREAD_STATE_RUNNABLE | (schedule == &in_native ? JVMTI_THREAD_STATE_IN_NATIVE : 0);
    struct chosen chosen = {0};
    jfrc_sampler_visit(&schedule->times.position, choose, &chosen);
    for (size_t i = 0; i < chosen.count && wanted_count > 0; i++) {
        jthread thread = chosen.threads[i]->object;
        jint state = 0;
        (*jvm->jvmti)->GetThreadState(jvm->jvmti, thread, &state);
        struct jfrc_raw_stack *stack = (state & mask) == wanted ? jfrc_raw_stack_ask(jvm, thread) : NULL;
        /* A thread that waits inside the VM counts as runnable, but it is in a native method. */
        jboolean is_native = JNI_FALSE;
        if (stack)
            (*jvm->jvmti)->IsMethodNative(jvm->jvmti, stack->frames[0].method, &is_native);
        if (stack && is_native == (schedule == &in_native)) {
            write_sample(env, schedule->type, thread, jfrc_clock_ticks(), stack);
            wanted_count--;
        }
        free(stack);
        schedule->times.position = chosen.threads[i]->id;
    }
}

static uint64_t plan(struct schedule *schedule, uint64_t now_ns)
{
    const struct jfrc_event_settings *settings = jfrc_vm_type_settings(schedule->type);
    int64_t period_ms =
        settings && is_running && jfrc_may_sample_threads ? settings->sampling_interval_ms : 0;
    return jfrc_sample_schedule_plan(&schedule->times, period_ms, now_ns);
}

uint64_t jfrc_java_samples_due_ns(void)
{
    uint64_t now_ns = jfrc_monotonic_ns(), java_ns = plan(&in_java, now_ns),
             native_ns = plan(&in_native, now_ns);
    return java_ns < native_ns ? java_ns : native_ns;
}

static void start_or_stop(JNIEnv *env)
{
    if (!jfrc_java_push_frame(env, 16))
        return;
    is_running = !is_running;
    uses_signals = jfrc_stacks_are_fast() && jfrc_hotspot_can_sample() && jfrc_signals_install(&walker);
    if (is_running) {
        jfrc_sampled_threads_open(env);
    } else {
        jfrc_signals_collect(write_answer, (void *)env, true);
        jfrc_sampled_threads_drop(env, true);
    }
    watch_classes(env, is_running && uses_signals);
    (*env)->PopLocalFrame(env, NULL);
}

static bool is_due(const struct schedule *schedule, uint64_t now_ns)
{
    /* Once the VM's death has ended the recording, threads no longer tell that they end. */
    return jfrc_sample_is_due(&schedule->times, now_ns) && jfrc_vm_type_is_on(schedule->type);
}

void jfrc_java_samples_take(JNIEnv *env)
{
    if (is_running != is_wanted)
        start_or_stop(env);
    if (!is_running)
        return;
    uint64_t now_ns = jfrc_monotonic_ns();
    if (uses_signals) {
        /* Nothing before the signals may wait for a safepoint, so earlier answers are written after them. */
        if (is_due(&in_java, now_ns))
            jfrc_sampler_visit(&in_java.times.position, ask_if_in_java, &(size_t){JAVA_THREADS_A_PERIOD});
        if (is_due(&in_native, now_ns))
            sample_a_native_thread(env);
        jfrc_signals_collect(write_answer, (void *)env, false);
    } else {
        if (is_due(&in_java, now_ns))
            sample_through_jvmti(env, &in_java, JAVA_THREADS_A_PERIOD);
        if (is_due(&in_native, now_ns))
            sample_through_jvmti(env, &in_native, 1);
    }
    jfrc_sampled_threads_drop(env, false);
}
