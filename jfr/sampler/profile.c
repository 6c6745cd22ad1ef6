#include "jfr/sampler/profile.h"

#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "jfr/runtime/process.h"
#include "jfr/runtime/types.h"
#include "jfr/sampler/handler.h"
#include "jfr/sampler/stacks.h"
#include "jfr/sampler/wall.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/service.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    LEAST_CPU_NS = 100000,
    MOST_SECONDS = 3600,
    ROUND_MS = 100,
    LISTING_NS_A_THREAD = 200000, /* with very many threads, the list is updated less often */
    CATCH_UP_MS = 3000,
    SAMPLE_BYTES = 16, /* what a lost one is counted as */
    MAX_HURRIED_ROUNDS = 4,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t round_ended = PTHREAD_COND_INITIALIZER;

/* Under the lock. */
static struct request {
    const struct jfrc_profile_host *host; /* NULL to stop */
    struct jfrc_intervals intervals;
    bool ends_chunk;
    uint64_t serial;
} wanted;
static uint64_t served_serial;

/* The sampling thread's. Handlers read the first, and count down the second. */
static const struct jfrc_profile_host *_Atomic host;
static _Atomic int hurry_count;
static _Atomic bool is_hurried;
static struct request running;
static uint64_t round_ns, listing_ns, beat_ns;
static size_t thread_count;

static struct jfrc_event_type *_Atomic settings_type;

static uint64_t work(void);
static struct jfrc_service service = JFRC_SERVICE("jfrcore-sampler", work);

bool jfrc_profile_check(struct jfrc_intervals intervals)
{
    const uint64_t most_ns = MOST_SECONDS * JFRC_NS_PER_SECOND;
    const char *fault = NULL;
    if (intervals.cpu_ns && (intervals.cpu_ns < LEAST_CPU_NS || intervals.cpu_ns > most_ns))
        fault = "the CPU interval must be from 100us to 1h";
    else if (intervals.wall_ns && (intervals.wall_ns < JFRC_NS_PER_MS || intervals.wall_ns > most_ns))
        fault = "the wall-clock interval must be from 1ms to 1h";
    else if ((intervals.cpu_ns || intervals.wall_ns) && !JFRC_CPU_UNWINDS)
        fault = "jfrcore cannot walk this processor's stacks";
    if (fault)
        jfrc_log(JFRC_LOG_ERROR, "cannot profile: %s", fault);
    return !fault;
}

void jfrc_profile_declare(struct jfrc_intervals intervals)
{
    static const struct jfrc_field_def fields[] = {{"cpuInterval", "CPU Interval", JFRC_VALUE_NANOS},
                                                   {"wallInterval", "Wall-Clock Interval", JFRC_VALUE_NANOS},
                                                   {"cpuClock", "CPU Clock", JFRC_VALUE_STRING}};
    static const struct jfrc_event_def def = {
        .struct_size = sizeof def,
        .name = "jfrcore.Profiler",
        .label = "Profiler",
        .category = "Profiling",
        .description = "How the samples of this chunk were taken",
        .fields = fields,
        .field_count = JFRC_COUNT(fields),
    };
    struct jfrc_event_type *declared;
    if ((intervals.cpu_ns || intervals.wall_ns) && jfrc_types_declare(&def, false, &declared) == JFRC_OK)
        settings_type = declared;
    if (intervals.wall_ns)
        jfrc_wall_declare();
}

static bool on_signal(const siginfo_t *info, const ucontext_t *context)
{
    uint32_t count;
    if (!jfrc_cpu_clock_has_struck(info, context, &count))
        return false;
    const struct jfrc_profile_host *its_host = host;
    struct jfrc_sample *sample = its_host && count ? jfrc_ring_reserve() : NULL;
    if (!sample)
        return true;
    sample->thread = gettid();
    sample->count = count;
    sample->ticks = jfrc_clock_ticks();
    sample->awaits_frames = false;
    prctl(PR_GET_NAME, sample->name);
    jfrc_unwind_interrupted(context, its_host->has_generated_code, &sample->native);
    its_host->walk_interrupted(sample, context);

    /* Mostly, a library has been loaded. */
    bool hurries = sample->native.end == JFRC_UNWOUND_FAILED && hurry_count > 0 && hurry_count-- > 0;
    if (jfrc_ring_publish(sample) || hurries) {
        is_hurried = true;
        jfrc_service_wake(&service);
    }
    if (its_host->resume_interrupted)
        its_host->resume_interrupted();
    return true;
}

static void write_sample(const struct jfrc_sample *sample, jfrc_ref stack)
{
    struct jfrc_constants *constants = jfrc_process_if_any()->constants;
    bool is_held = stack && jfrc_constants_hold(constants, stack);
    jfrc_vm_event_cancel();
    jfrc_ref ref;
    for (uint32_t i = 0; running.intervals.cpu_ns && i < sample->count && jfrc_vm_event_open(); i++) {
        if (jfrc_task_ref(running.host, sample->thread, sample->name, sample->ticks, &ref))
            jfrc_vm_event_write(running.host->execution_type, sample->ticks,
                                JFRC_VM_VALUES(JFRC_REF("sampledThread", ref),
                                               JFRC_REF("stackTrace", is_held ? stack : 0),
                                               JFRC_TEXT("state", "STATE_RUNNABLE")));
        else
            jfrc_vm_event_cancel();
    }
    struct jfrc_listed_thread *thread = jfrc_task_list_find(sample->thread);
    if (thread) {
        memcpy(thread->name, sample->name, sizeof thread->name);
        thread->was_sampled = true;
        thread->silent_since_cpu_ns = 0;
        jfrc_wall_note_running(thread, is_held ? stack : 0);
    }
    if (is_held)
        jfrc_constants_release(constants, stack);
}

static void describe(const struct jfrc_sample *sample)
{
    running.host->describe(sample, write_sample);
}

static void ignore(const struct jfrc_sample *sample JFRC_UNUSED)
{
}

static void drain(void)
{
    uint64_t lost_count = jfrc_ring_drain(jfrc_sampled_files_refresh, describe);
    if (lost_count > 0)
        jfrc_pool_add_loss(jfrc_process_if_any()->pool, lost_count * SAMPLE_BYTES);
}

static void write_settings(void)
{
    const struct jfrc_arg args[] = {jfrc_arg_unsigned(running.intervals.cpu_ns),
                                    jfrc_arg_unsigned(running.intervals.wall_ns),
                                    jfrc_arg_string(jfrc_task_list_uses_perf() ? "perf" : "timer")};
    if (settings_type && jfrc_vm_event_open())
        jfrc_vm_event_write_declared(settings_type, jfrc_clock_ticks(), 0, 0, 0, args);
}

static void end_round(bool ends_chunk)
{
    running.host->end_round(ends_chunk);
    jfrc_wall_settle(ends_chunk);
    if (ends_chunk)
        write_settings();
}

static void finish(void)
{
    host = NULL;
    jfrc_task_list_close(jfrc_wall_end_thread);
    jfrc_wall_close();
    jfrc_code_map_clear();
    running.host->leave();
    running.host = NULL;
}

static const char *equip(size_t own_bytes)
{
    if (jfrc_ring_create(own_bytes) < (ptrdiff_t)own_bytes ||
        !jfrc_wall_open(running.host, running.intervals.wall_ns, own_bytes))
        return "out of memory";
    jfrc_ring_drain(jfrc_sampled_files_refresh, ignore); /* what came after the last stop */
    if (!jfrc_handler_install(JFRC_LISTENER_CLOCKS, on_signal))
        return "SIGURG cannot be handled";
    return jfrc_task_list_open(running.intervals.cpu_ns ? running.intervals.cpu_ns
                                                        : running.intervals.wall_ns);
}

static void begin(const struct request *request)
{
    size_t own_bytes = 0;
    const char *obstacle = request->host->join(&own_bytes);
    if (!obstacle) {
        running = *request;
        round_ns = listing_ns = beat_ns = 0;
        if ((obstacle = equip(own_bytes)))
            finish();
    }
    if (obstacle)
        jfrc_log(JFRC_LOG_ERROR, "cannot profile: %s", obstacle);
    host = running.host;
}

static uint64_t sample(bool ends_chunk)
{
    uint64_t now_ns = jfrc_monotonic_ns();
    bool is_due = now_ns >= round_ns || ends_chunk;
    bool has_beaten = now_ns >= beat_ns;
    if (has_beaten)
        beat_ns = jfrc_wall_beat(now_ns);
    /* After each beat, so that a running thread's interval goes to a stack of that time. */
    if (atomic_exchange(&is_hurried, false) || is_due || has_beaten)
        drain();
    if (is_due) {
        jfrc_handler_restore();
        if (now_ns >= listing_ns) {
            thread_count = jfrc_task_list_update(jfrc_wall_end_thread);
            listing_ns = now_ns + thread_count * LISTING_NS_A_THREAD;
        }
        end_round(ends_chunk);
        round_ns = now_ns + ROUND_MS * JFRC_NS_PER_MS;
        hurry_count = MAX_HURRIED_ROUNDS;
    }
    return beat_ns < round_ns ? beat_ns : round_ns;
}

static uint64_t work(void)
{
    jfrc_lock(&lock);
    struct request request = wanted;
    bool is_new = request.serial != served_serial;
    wanted.ends_chunk = false;
    jfrc_unlock(&lock);

    /* A JVM that dies ends its recording without a word. */
    bool is_recording = jfrc_process_is_recording();
    if (running.host && (request.host != running.host || !is_recording ||
                         memcmp(&request.intervals, &running.intervals, sizeof request.intervals) != 0)) {
        if (is_recording)
            sample(true);
        finish();
    }
    if (!running.host && request.host && is_new && is_recording)
        begin(&request);
    uint64_t due_ns = running.host ? sample(request.ends_chunk) : JFRC_NEVER;

    jfrc_lock(&lock);
    if (!running.host && wanted.serial == request.serial) {
        wanted.host = NULL;
        jfrc_service_stop(&service);
    }
    served_serial = request.serial;
    pthread_cond_broadcast(&round_ended);
    jfrc_unlock(&lock);
    return due_ns;
}

/* Needs the lock. */
static void ask(void)
{
    wanted.serial++;
    if (!jfrc_service_start(&service)) {
        jfrc_log_warning_safely("cannot profile: ", "a thread cannot be started");
        wanted.host = NULL;
        served_serial = wanted.serial;
    }
    jfrc_service_wake(&service);
}

void jfrc_profile_set(const struct jfrc_profile_host *its_host, struct jfrc_intervals intervals)
{
    its_host = intervals.cpu_ns || intervals.wall_ns ? its_host : NULL;
    jfrc_lock(&lock);
    if (its_host || wanted.host) {
        wanted.host = its_host;
        wanted.intervals = intervals;
        ask();
    }
    jfrc_unlock(&lock);
}

bool jfrc_profile_catch_up(bool ends_chunk)
{
    uint64_t deadline_ns = jfrc_monotonic_ns() + CATCH_UP_MS * JFRC_NS_PER_MS;
    jfrc_lock(&lock);
    if (ends_chunk && wanted.host) {
        wanted.ends_chunk = true;
        ask();
    }
    uint64_t serial = wanted.serial;
    while (served_serial < serial && jfrc_wait_until(&round_ended, &lock, deadline_ns))
        continue;
    bool has_caught_up = served_serial >= serial;
    jfrc_unlock(&lock);
    return has_caught_up;
}

size_t jfrc_profile_thread_count(void)
{
    return thread_count;
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    round_ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    wanted = running = (struct request){0};
    served_serial = 0;
    host = NULL;
    jfrc_service_forget(&service);
}
