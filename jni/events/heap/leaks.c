#include "jni/events/heap/leaks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "jni/events/gc/pauses.h"
#include "jni/events/heap/root_paths.h"
#include "jni/events/source/pending.h"
#include "jni/events/source/source.h"
#include "jni/hotspot/flags.h"
#include "jni/java/java.h"
#include "jni/stacks/raw_stack.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/time.h"

enum {
    DEFAULT_CAPACITY = 256,
    MAX_CAPACITY = 1 << 14,
    PATIENCE_MS = 2000,
};

struct jfrc_vm_type jfrc_old_object_type = {.name = "jdk.OldObjectSample"};

struct sample {
    double priority; /* its weight over a random fraction. Keeping the highest keeps a fair share of bytes */
    jweak object;
    jlong bytes;
    uint64_t ticks, pause_count;
    int64_t heap_used_bytes;
    jfrc_ref thread; /* held */
    struct jfrc_raw_stack *stack;
};

struct reservoir {
    struct sample *samples;
    size_t count;
    size_t lowest; /* in priority, once it is full */
};

static _Atomic int64_t chosen_capacity = -1;

/* Held across calls into the VM, so nobody waits for it for long, and allocating threads not at all. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct reservoir young, old; /* apart, so that garbage cannot crowd out a leak */
static size_t capacity;             /* of each; 0 while off */
static uint64_t swept_at_pause;
static unsigned short random_state[3] = {1, 2, 3};

void jfrc_leaks_set_capacity(int64_t count)
{
    chosen_capacity = count;
}

/* HotSpot passes its other options on to the front end, but keeps this one to itself. */
size_t jfrc_leaks_capacity(void)
{
    static const char key[] = JFRC_LEAKS_OPTION "=";
    const char *flag = jfrc_vm_flag_text(jfrc_vm_flag_find("FlightRecorderOptions"));
    const char *given = flag ? strstr(flag, key) : NULL;
    uint64_t count = chosen_capacity >= 0 ? (uint64_t)chosen_capacity
                     : given              ? strtoull(given + strlen(key), NULL, 10)
                                          : DEFAULT_CAPACITY;
    return count < MAX_CAPACITY ? count : MAX_CAPACITY;
}

static bool lock_patiently(void)
{
    struct timespec deadline = jfrc_timespec_of(jfrc_monotonic_ns() + PATIENCE_MS * JFRC_NS_PER_MS);
    return pthread_mutex_clocklock(&lock, CLOCK_MONOTONIC, &deadline) == 0;
}

static void forget(JNIEnv *env, struct sample *sample)
{
    (*env)->DeleteWeakGlobalRef(env, sample->object);
    jfrc_constants_release(jfrc_jvm_if_ready()->constants, sample->thread);
    free(sample->stack);
}

static bool admits(const struct reservoir *reservoir, double priority)
{
    return reservoir->count < capacity ||
           (capacity > 0 && priority > reservoir->samples[reservoir->lowest].priority);
}

static void insert(JNIEnv *env, struct reservoir *reservoir, struct sample sample)
{
    if (!admits(reservoir, sample.priority)) {
        forget(env, &sample);
        return;
    }
    size_t place = reservoir->count < capacity ? reservoir->count : reservoir->lowest;
    if (place == reservoir->count)
        reservoir->count++;
    else
        forget(env, &reservoir->samples[place]);
    reservoir->samples[place] = sample;
    reservoir->lowest = place;
    for (size_t i = 0; reservoir->count == capacity && i < capacity; i++) {
        if (reservoir->samples[i].priority < reservoir->samples[reservoir->lowest].priority)
            reservoir->lowest = i;
    }
}

static void sweep_reservoir(JNIEnv *env, struct reservoir *reservoir)
{
    for (size_t i = 0; i < reservoir->count;) {
        struct sample sample = reservoir->samples[i];
        bool is_dead = (*env)->IsSameObject(env, sample.object, NULL);
        if (!is_dead &&
            (reservoir == &old || swept_at_pause - sample.pause_count < jfrc_gc_pauses_a_cycle())) {
            i++;
            continue;
        }
        reservoir->samples[i] = reservoir->samples[--reservoir->count];
        if (is_dead)
            forget(env, &sample);
        else
            insert(env, &old, sample);
    }
}

static void sweep(JNIEnv *env)
{
    swept_at_pause = jfrc_gc_pause_count();
    sweep_reservoir(env, &old);
    sweep_reservoir(env, &young);
}

void jfrc_leaks_offer(JNIEnv *env, jobject object, jlong bytes, double weight)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    if (swept_at_pause != jfrc_gc_pause_count())
        sweep(env);
    struct sample sample = {weight / (1 - erand48(random_state)), .bytes = bytes, .ticks = jfrc_clock_ticks(),
                            .pause_count = jfrc_gc_pause_count(),
                            .heap_used_bytes = jfrc_gc_heap_used_bytes()};
    sample.thread = admits(&young, sample.priority) ? jfrc_pending_caller(env) : 0;
    if (sample.thread && jfrc_constants_hold(jvm->constants, sample.thread)) {
        sample.object = (*env)->NewWeakGlobalRef(env, object);
        if (jfrc_vm_type_settings(&jfrc_old_object_type)->has_stack_trace)
            sample.stack = jfrc_raw_stack_take(jvm, env);
        insert(env, &young, sample);
    }
    pthread_mutex_unlock(&lock);
}

static void write_sample(JNIEnv *env, const struct sample *sample, const struct jfrc_root_paths *paths,
                         size_t index, uint64_t now)
{
    if (!jfrc_java_push_frame(env, 16))
        return;
    jobject object = (*env)->NewLocalRef(env, sample->object);
    if (object && jfrc_vm_event_open()) {
        struct jfrc_old_object found = jfrc_root_paths_describe(env, paths, index, object);
        jfrc_ref stack = jfrc_raw_stack_ref(jfrc_jvm_if_ready(), env, sample->stack);
        const struct jfrc_vm_value values[] = {
            JFRC_REF("eventThread", sample->thread),
            JFRC_REF("stackTrace", stack),
            JFRC_NUMBER("allocationTime", sample->ticks),
            JFRC_NUMBER("objectAge", now - sample->ticks),
            JFRC_NUMBER("objectSize", sample->bytes),
            JFRC_NUMBER("lastKnownHeapUsage", sample->heap_used_bytes),
            JFRC_NUMBER("arrayElements", found.array_length),
            JFRC_REF("object", found.object),
            JFRC_REF("root", found.root),
        };
        jfrc_vm_event_write(&jfrc_old_object_type, now, values, JFRC_COUNT(values));
    }
    (*env)->PopLocalFrame(env, NULL);
}

void jfrc_leaks_emit(JNIEnv *env, int64_t cutoff_ticks, bool emit_all)
{
    if (!jfrc_vm_type_is_on(&jfrc_old_object_type))
        return;
    if (!lock_patiently()) {
        jfrc_log(JFRC_LOG_WARNING, "leaving out the old objects: another thread has held them for %d ms",
                 PATIENCE_MS);
        return;
    }
    sweep(env);
    uint64_t now = jfrc_clock_ticks(); /* tools know a batch by its one time */
    size_t count = old.count + (emit_all ? young.count : 0);
    jweak *objects = calloc(count + 1, sizeof(jweak));
    for (size_t i = 0; objects && i < count; i++)
        objects[i] = (i < old.count ? old.samples[i] : young.samples[i - old.count]).object;
    struct jfrc_root_paths *paths =
        objects && count > 0 && cutoff_ticks > 0
            ? jfrc_root_paths_find(env, objects, count, now + (uint64_t)cutoff_ticks)
            : NULL;
    for (size_t i = 0; i < count; i++)
        write_sample(env, i < old.count ? &old.samples[i] : &young.samples[i - old.count], paths, i, now);
    jfrc_root_paths_destroy(env, paths);
    free(objects);
    pthread_mutex_unlock(&lock);
}

static void reset(JNIEnv *env, struct reservoir *reservoir)
{
    while (reservoir->count > 0)
        forget(env, &reservoir->samples[--reservoir->count]);
    free(reservoir->samples);
    reservoir->samples = capacity ? calloc(capacity, sizeof *reservoir->samples) : NULL;
}

static const char *turn(JNIEnv *env, bool on)
{
    if (!lock_patiently())
        return "a thread is stuck in the middle of a sample";
    capacity = on ? jfrc_leaks_capacity() : 0;
    reset(env, &young);
    reset(env, &old);
    bool lacks_memory = capacity > 0 && (!young.samples || !old.samples);
    if (lacks_memory)
        capacity = 0;
    pthread_mutex_unlock(&lock);
    return lacks_memory ? "out of memory" : NULL;
}

const struct jfrc_source jfrc_leak_source = {JFRC_TYPES(&jfrc_old_object_type), turn, NULL};
