#include "jni/events/merge/merge.h"

#include <inttypes.h>
#include <pthread.h>

#include "jfr/emit/vm_event.h"
#include "jfr/import/feed.h"
#include "jni/events/merge/attachers.h"
#include "jni/events/merge/group_table.h"
#include "jni/events/merge/vm_exit.h"
#include "jni/events/source/worker.h"
#include "jni/hotspot/recorder.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/time.h"

enum {
    POLL_MS = 100,
    ROTATING_POLL_MS = 1000, /* without flush(), each poll is a safepoint */
    REST_FACTOR = 5,
    MAX_REST_MS = 10000,
    TURN_MS = 2, /* for the threads that have waited to attach */
    /* Only a rotation frees the stacks that HotSpot and the importer keep. */
    MAX_CONSTANTS_BYTES = 4 << 20,
    /* Only a rotation is sure to bring the constants that an event waits for. */
    LEAST_CHUNK_MS = 1000,
    /* HotSpot keeps over a kilobyte for each thread that has started, until it rotates. */
    MAX_THREAD_STARTS = 1024,
    PAIRING_TRIES = 8,
    HALT_WAIT_MS = 1000,
    LAST_ROTATION_TRIES = 3,
};

static const struct jfrc_hotspot_recorder *const hotspot = &jfrc_hotspot_recorder;

static _Atomic enum {
    BY_DEFAULT,
    ASKED_FOR,
    REFUSED
} choice;
static _Atomic bool is_decided, wants_all_methods, wants_last_rotation, has_waited_in_vain;

/*
 * Held across HotSpot's natives, so a thread that holds it may wait for a safepoint. Those that wait for it
 * are in native code, and hold none up. It comes after the front end's monitors.
 */
static pthread_mutex_t lock;
static _Atomic int waiter_count;
static bool is_running, is_destroyed, has_complained;
static uint64_t rotated_ns;
static jstring path_strings[JFRC_FEED_PATH_COUNT];
static struct jfrc_feed_state last;
static _Atomic uint64_t due_ns = JFRC_NEVER;
static _Atomic unsigned thread_start_count; /* since the last rotation */

/* glibc's static initialiser for a recursive lock means a plain one to musl. */
__attribute__((constructor(101))) static void make_lock_recursive(void)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&lock, &kind);
}

void jfrc_merge_take_options(const struct jfrc_options *options)
{
    const struct jfrc_option *option = jfrc_options_find(options, "vmevents");
    if (option && !is_decided)
        choice = option->number ? ASKED_FOR : REFUSED;
    else if (option && (bool)option->number != jfrc_vm_events_are_imported)
        jfrc_log(JFRC_LOG_WARNING, "vmevents=%s has no effect, since the recorder has been created",
                 option->text);
}

bool jfrc_merge_is_wanted(void)
{
    return is_decided ? jfrc_vm_events_are_imported : choice != REFUSED && hotspot->create;
}

void jfrc_merge_pause(void)
{
    waiter_count++;
    pthread_mutex_lock(&lock);
    waiter_count--;
}

void jfrc_merge_resume(void)
{
    pthread_mutex_unlock(&lock);
}

void jfrc_merge_want_all_methods(void)
{
    wants_all_methods = true;
}

void jfrc_merge_on_thread_start(void)
{
    thread_start_count++;
}

/* Our ticks for one of HotSpot's. */
static double rate(JNIEnv *env)
{
    return hotspot->own_counter_time
               ? (double)jfrc_clock_ticks_per_second() / (double)hotspot->ticks_frequency(env, NULL)
               : 1;
}

jlong jfrc_merge_span(JNIEnv *env, jlong ticks)
{
    return ticks > 0 ? jfrc_ticks_scale(ticks, 1 / rate(env)) : ticks;
}

jlong jfrc_merge_time(JNIEnv *env, jlong ticks)
{
    return hotspot->own_counter_time ? hotspot->own_counter_time(env, NULL) -
                                           jfrc_merge_span(env, (jlong)jfrc_clock_ticks() - ticks)
                                     : ticks;
}

/* Of several tries, the one that was interrupted least. */
static void note_clocks(JNIEnv *env)
{
    struct jfrc_tick_pair best = {0};
    uint64_t best_gap = UINT64_MAX;
    for (int i = 0; hotspot->own_counter_time && i < PAIRING_TRIES; i++) {
        uint64_t before = jfrc_clock_ticks();
        jlong theirs = hotspot->own_counter_time(env, NULL);
        uint64_t gap = jfrc_clock_ticks() - before;
        if (gap < best_gap) {
            best = (struct jfrc_tick_pair){theirs, (int64_t)(before + gap / 2)};
            best_gap = gap;
        }
    }
    if (hotspot->own_counter_time)
        jfrc_feed_note_clocks(best, rate(env));
}

static void import(JNIEnv *env, unsigned flags, bool ends_chunk)
{
    note_clocks(env);
    last = jfrc_feed_read(flags | (wants_all_methods ? JFRC_IMPORT_ALL_METHODS : 0), ends_chunk);
}

/* Made in advance, since the heap may be full when one is needed. */
static bool make_path_strings(JNIEnv *env)
{
    for (int i = 0; i < JFRC_FEED_PATH_COUNT; i++) {
        jstring string = (*env)->NewStringUTF(env, jfrc_feed_path(i));
        path_strings[i] = jfrc_java_failed(env) ? NULL : (*env)->NewGlobalRef(env, string);
        (*env)->DeleteLocalRef(env, string);
        if (!path_strings[i])
            return false;
    }
    return true;
}

/* It may have stopped every thread for as long as one was in a compiled loop. */
static void rest_after_safepoint(uint64_t start_ns)
{
    uint64_t now_ns = jfrc_monotonic_ns(), rest_ns = (now_ns - start_ns) * REST_FACTOR;
    rest_ns = rest_ns < MAX_REST_MS * JFRC_NS_PER_MS ? rest_ns : MAX_REST_MS * JFRC_NS_PER_MS;
    if (due_ns < now_ns + rest_ns)
        due_ns = now_ns + rest_ns;
}

/* Says whether HotSpot has been given the next file. It keeps its events in memory while it has none. */
static bool choose_next_file(JNIEnv *env)
{
    int path = jfrc_feed_next_path();
    jfrc_attachers_hold_off(env);
    uint64_t start_ns = jfrc_monotonic_ns();
    if (path >= 0)
        hotspot->set_output(env, NULL, path_strings[path]);
    if (!hotspot->flush)
        rest_after_safepoint(start_ns);
    jfrc_attachers_let_in(is_running);
    return !jfrc_java_failed(env) && path >= 0;
}

static void note_whether_it_writes(bool writes)
{
    if (!writes && !has_complained)
        jfrc_log(JFRC_LOG_ERROR,
                 "HotSpot's recorder cannot write its file in memory: descriptors or memory are short, or "
                 "the size of files is limited. Until it can, the VM's events are lost");
    has_complained = !writes;
}

/* Not if HotSpot has finished its chunk by itself, which cannot be seen while it has no file of ours. */
static bool may_end_chunk(JNIEnv *env)
{
    import(env, JFRC_IMPORT_ENDS_OUR_CHUNK, false);
    bool has_file = hotspot->flush ? last.file_bytes > 0 : !last.is_muted;
    return !last.is_finished && (has_file || !jfrc_vm_exit_has_begun(env));
}

static void rotate(JNIEnv *env, unsigned flags)
{
    jfrc_feed_mute_if_limited();
    thread_start_count = 0;
    bool has_rotated = choose_next_file(env);
    if (!has_rotated && hotspot->flush)
        hotspot->flush(env, NULL);
    import(env, flags, has_rotated);
    note_whether_it_writes(last.file_bytes > 0);
    rotated_ns = jfrc_monotonic_ns();
    if (has_rotated) {
        last.import.waiting_bytes = last.import.constants_bytes = 0;
        last.is_finished = false;
    }
}

static void flush(JNIEnv *env)
{
    jfrc_feed_mute_if_limited();
    /* A flush that finds no event writes no constant. The importer adds this one's zero to its losses. */
    if (hotspot->emit_data_loss && (last.import.waiting_bytes > 0 || wants_all_methods))
        hotspot->emit_data_loss(env, NULL, 0);
    hotspot->flush(env, NULL);
    import(env, 0, false);
}

/* Once the VM's end has begun, HotSpot may finish its chunk at any moment. */
static void rotate_unasked(JNIEnv *env)
{
    if (!last.is_finished && !jfrc_vm_exit_has_begun(env))
        rotate(env, 0);
}

static void poll_once(JNIEnv *env)
{
    if (!hotspot->flush) {
        rotate_unasked(env);
        return;
    }
    flush(env);
    if (last.import.waiting_bytes > 0) /* they mostly come with the next flush */
        flush(env);
    bool may_rotate = jfrc_monotonic_ns() - rotated_ns >= LEAST_CHUNK_MS * JFRC_NS_PER_MS;
    if (last.import.constants_bytes > MAX_CONSTANTS_BYTES || thread_start_count > MAX_THREAD_STARTS ||
        (may_rotate && (last.import.waiting_bytes > 0 || last.file_bytes == 0)))
        rotate_unasked(env);
}

static void plan_next_poll(void)
{
    due_ns = is_running ? jfrc_monotonic_ns() + (hotspot->flush ? POLL_MS : ROTATING_POLL_MS) * JFRC_NS_PER_MS
                        : JFRC_NEVER;
}

uint64_t jfrc_merge_lag_ns(void)
{
    uint64_t poll_ms = jfrc_vm_events_are_imported && !hotspot->flush ? ROTATING_POLL_MS : POLL_MS;
    return (poll_ms + POLL_MS) * JFRC_NS_PER_MS;
}

void jfrc_merge_catch_up(JNIEnv *env)
{
    jfrc_merge_pause();
    plan_next_poll();
    if (is_running)
        poll_once(env);
    jfrc_merge_resume();
}

void jfrc_merge_end_chunk(JNIEnv *env)
{
    jfrc_merge_pause();
    plan_next_poll();
    if (is_running && may_end_chunk(env))
        rotate(env, JFRC_IMPORT_ENDS_OUR_CHUNK);
    jfrc_merge_resume();
}

void jfrc_merge_set_excluded(JNIEnv *env, jthread thread, bool excluded)
{
    if (!jfrc_merge_is_wanted() || !hotspot->exclude || !hotspot->include)
        return;
    if (jfrc_vm_events_are_imported) {
        uint64_t java_id = jfrc_thread_java_id(env, thread);
        jfrc_merge_pause();
        if (is_running) /* the change is not for what has happened already */
            flush(env);
        jfrc_feed_exclude(java_id, excluded);
        jfrc_merge_resume();
    }
    (excluded ? hotspot->exclude : hotspot->include)(env, NULL, thread);
}

/* In a flood of events each poll is overdue, and the worker would have the lock again before they wake. */
static void let_waiters_go_first(void)
{
    for (int ms = 0; waiter_count > 0 && ms < POLL_MS; ms += TURN_MS)
        jfrc_sleep_until(jfrc_monotonic_ns() + TURN_MS * JFRC_NS_PER_MS);
}

static void poll_if_due(JNIEnv *env)
{
    static bool is_excluded;
    jthread self = !is_excluded && hotspot->exclude ? jfrc_thread_current(jfrc_jvm_if_ready()) : NULL;
    if (self) /* a VM that has just died names none */
        hotspot->exclude(env, NULL, self);
    is_excluded = true;
    if (jfrc_group_table_make_if_asked(env) && jfrc_monotonic_ns() >= due_ns)
        jfrc_sleep_until(jfrc_monotonic_ns() + TURN_MS * JFRC_NS_PER_MS);
    if (wants_last_rotation) {
        jfrc_merge_end_chunk(env);
        wants_last_rotation = false;
    }
    let_waiters_go_first();
    if (jfrc_monotonic_ns() >= due_ns)
        jfrc_merge_catch_up(env);
}

/* From JDK 21 its thread waits in native code, and the VM's exit would wait 300 ms for that. */
static void destroy_recorder(JNIEnv *env)
{
    if (!jfrc_vm_events_are_imported || !hotspot->destroy || pthread_mutex_trylock(&lock) != 0)
        return;
    is_destroyed = !is_running;
    if (is_destroyed)
        hotspot->destroy(env, NULL);
    jfrc_merge_resume();
}

/* A debugger may have suspended the worker under the lock, or HotSpot's thread, which it waits for. */
bool jfrc_merge_on_vm_death(JNIEnv *env)
{
    wants_last_rotation = due_ns != JFRC_NEVER;
    for (int tries = has_waited_in_vain; wants_last_rotation && tries < LAST_ROTATION_TRIES; tries++)
        jfrc_worker_catch_up();
    bool is_whole = !wants_last_rotation;
    jfrc_group_table_note_chunk(false);
    destroy_recorder(env);
    return is_whole;
}

static uint64_t next_poll_ns(void)
{
    return due_ns;
}

/* Its buffers need hold only what happens in a moment, and it must never ask the front end to rotate. */
static bool create_recorder(JNIEnv *env)
{
    const jlong buffer_count = 20, buffer_bytes = 512 << 10, thread_buffer_bytes = 8 << 10;
    hotspot->set_chunk_bytes(env, NULL, INT64_MAX);
    hotspot->set_buffer_count(env, NULL, buffer_count);
    hotspot->set_buffer_bytes(env, NULL, buffer_bytes);
    hotspot->set_memory_bytes(env, NULL, buffer_count * buffer_bytes);
    hotspot->set_thread_buffer_bytes(env, NULL, thread_buffer_bytes);
    bool is_created = hotspot->create(env, NULL, JNI_FALSE);
    /* It would copy the real metadata into each of its chunks, where nobody reads it. */
    jbyteArray no_descriptor = jfrc_java_failed(env) || !is_created ? NULL : (*env)->NewByteArray(env, 1);
    if (no_descriptor)
        hotspot->store_descriptor(env, NULL, no_descriptor);
    return !jfrc_java_failed(env) && no_descriptor;
}

static void await_rotation(void)
{
    waiter_count++;
    if (jfrc_lock_until(&lock, jfrc_monotonic_ns() + HALT_WAIT_MS * JFRC_NS_PER_MS))
        jfrc_unlock(&lock);
    else
        has_waited_in_vain = true;
    waiter_count--;
}

static const char *start(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    static const struct jfrc_worker_jobs jobs = {poll_if_due, next_poll_ns, NULL};
    if (!hotspot->create)
        return "this VM has no recorder";
    const char *obstacle = jfrc_feed_open(jvm->pool, jvm->constants);
    if (obstacle)
        return obstacle;
    if (!make_path_strings(env) || !create_recorder(env))
        return "it fails to start";
    jfrc_vm_exit_watch(env, await_rotation);
    if (!hotspot->flush)
        jfrc_attachers_watch(jvm->vm);
    return jfrc_worker_start(&jobs) ? NULL : "a thread cannot be started";
}

/* The front end calls this under a monitor. */
void jfrc_merge_create(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    if (is_decided)
        return;
    if (choice == ASKED_FOR || jfrc_merge_is_wanted()) {
        const char *obstacle = start(jvm, env);
        jfrc_vm_events_are_imported = !obstacle;
        if (obstacle)
            jfrc_log(JFRC_LOG_WARNING,
                     "fewer of the VM's events are recorded, as with vmevents=own, because HotSpot's "
                     "recorder cannot be their source: %s",
                     obstacle);
    }
    is_decided = true;
    jfrc_log(JFRC_LOG_INFO, "the VM's events come from %s",
             jfrc_vm_events_are_imported ? "HotSpot's recorder" : "JVMTI");
}

void jfrc_merge_begin(JNIEnv *env)
{
    static struct jfrc_vm_type loss_type = {.name = "jdk.DataLoss"};
    if (!jfrc_vm_events_are_imported)
        return;
    jfrc_merge_pause();
    if (!is_running && !is_destroyed) {
        if (jfrc_vm_type_id(&loss_type))
            hotspot->set_enabled(env, NULL, jfrc_vm_type_id(&loss_type), JNI_TRUE);
        bool has_file = choose_next_file(env);
        import(env, 0, has_file);
        jfrc_attachers_hold_off(env);
        hotspot->begin(env, NULL);
        jfrc_attachers_let_in(true);
        is_running = true;
        rotated_ns = jfrc_monotonic_ns();
        plan_next_poll();
        jfrc_worker_wake();
    }
    jfrc_merge_resume();
}

void jfrc_merge_end(JNIEnv *env)
{
    jfrc_merge_pause();
    if (is_running) {
        jfrc_feed_mute_if_limited();
        if (may_end_chunk(env)) {
            jfrc_attachers_hold_off(env);
            hotspot->end(env, NULL);
            jfrc_attachers_let_in(false);
        }
        import(env, JFRC_IMPORT_ENDS_OUR_CHUNK, true);
        jfrc_feed_note_end();
        jfrc_log(JFRC_LOG_INFO, "%" PRIu64 " of HotSpot's events have lacked a constant",
                 last.import.incomplete_count);
        is_running = false;
        wants_all_methods = false;
        plan_next_poll();
    }
    jfrc_merge_resume();
}

void jfrc_merge_on_crash(void)
{
    if (jfrc_vm_events_are_imported) {
        jfrc_feed_read_last();
        jfrc_hotspot_remove_empty_dump();
    }
}
