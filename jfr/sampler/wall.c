#include "jfr/sampler/wall.h"

#include <stdlib.h>
#include <string.h>

#include "jfr/runtime/process.h"
#include "jfr/runtime/types.h"
#include "jfr/sampler/stacks.h"
#include "os/clock.h"
#include "os/fork.h"
#include "os/system_files.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    THREADS_A_BEAT = 64,
    WALKS_A_BEAT = 8,
    STATE_FIELD = 3,
    IDLE_SHARE = 50, /* a thread that was off its CPU for less than such a part of the time needs no look */
};

static struct jfrc_event_type *_Atomic type;
static const struct jfrc_profile_host *host;
static uint64_t interval, interval_ticks;
static pid_t position;

/* The threads that have run since their last turn. */
static struct look {
    struct jfrc_listed_thread *thread;
    uint64_t count;
    struct jfrc_sample sample;
} * looks;
static size_t look_count;

void jfrc_wall_declare(void)
{
    static const struct jfrc_field_def fields[] = {{"state", "Thread State", JFRC_VALUE_STRING},
                                                   {"samples", "Samples", JFRC_VALUE_INT32}};
    static const struct jfrc_event_def def = {
        .struct_size = sizeof def,
        .name = "jfrcore.WallSample",
        .label = "Wall-Clock Sample",
        .category = "Profiling",
        .description = "Where a thread was, running or waiting, for a number of intervals",
        .fields = fields,
        .field_count = JFRC_COUNT(fields),
    };
    struct jfrc_event_type *declared;
    if (!type && jfrc_types_declare(&def, false, &declared) == JFRC_OK) {
        if (jfrc_types_begin_change(declared) == JFRC_OK) {
            declared->has_stack_trace = declared->expects_stack_trace = true;
            jfrc_types_end_change(declared);
        }
        type = declared;
    }
}

bool jfrc_wall_open(const struct jfrc_profile_host *its_host, uint64_t interval_ns, size_t own_bytes)
{
    host = its_host;
    looks = interval_ns && type ? calloc(WALKS_A_BEAT, sizeof *looks + own_bytes) : NULL;
    interval = looks ? interval_ns : 0;
    if (!looks)
        return !interval_ns;
    for (size_t i = 0; own_bytes && i < WALKS_A_BEAT; i++)
        looks[i].sample.own = (char *)(looks + WALKS_A_BEAT) + i * own_bytes;
    interval_ticks =
        (uint64_t)((double)interval / JFRC_NS_PER_SECOND * (double)jfrc_clock_ticks_per_second());
    return true;
}

void jfrc_wall_close(void)
{
    free(looks);
    looks = NULL;
    interval = 0;
}

static void hold(jfrc_ref *place, jfrc_ref stack)
{
    struct jfrc_constants *constants = jfrc_process_if_any()->constants;
    jfrc_ref old = *place;
    *place = stack && jfrc_constants_hold(constants, stack) ? stack : 0;
    if (old)
        jfrc_constants_release(constants, old);
}

static void owe(struct jfrc_wall_debt *debt, uint64_t count)
{
    uint64_t now = jfrc_clock_ticks(), span = count * interval_ticks;
    if (debt->count == 0)
        debt->start_ticks = span < now ? now - span : 1;
    debt->count += count;
}

static void pay(struct jfrc_listed_thread *thread, struct jfrc_wall_debt *debt)
{
    bool is_running = debt == &thread->running;
    if (debt->count && jfrc_vm_event_open()) {
        const struct jfrc_arg args[] = {
            jfrc_arg_string(is_running ? "STATE_RUNNABLE" : thread->blocked_state),
            jfrc_arg_unsigned(debt->count < INT32_MAX ? debt->count : INT32_MAX)};
        jfrc_ref ref;
        if (jfrc_task_ref(host, thread->id, thread->name, jfrc_clock_ticks(), &ref))
            jfrc_vm_event_write_declared(type, debt->start_ticks, debt->count * interval_ticks, ref,
                                         is_running ? thread->running_stack : thread->blocked_stack, args);
        else
            jfrc_vm_event_cancel();
    }
    debt->count = 0;
}

void jfrc_wall_note_running(struct jfrc_listed_thread *thread, jfrc_ref stack)
{
    if (interval) {
        hold(&thread->running_stack, stack);
        pay(thread, &thread->running);
    }
}

void jfrc_wall_end_thread(struct jfrc_listed_thread *thread)
{
    pay(thread, &thread->blocked);
    pay(thread, &thread->running);
    hold(&thread->blocked_stack, 0);
    hold(&thread->running_stack, 0);
}

/* The intervals since its last turn, or since it was found. */
static uint64_t take_count(struct jfrc_listed_thread *thread, uint64_t beat)
{
    uint64_t last = thread->last_beat ? thread->last_beat : thread->found_ns / interval;
    thread->last_beat = beat > last ? beat : last;
    return thread->last_beat - last;
}

static bool is_still_blocked(const struct jfrc_listed_thread *thread, uint64_t cpu_ns)
{
    return thread->blocked_cpu_ns && thread->blocked_cpu_ns == cpu_ns;
}

void jfrc_wall_settle(bool settles_all)
{
    uint64_t now = jfrc_clock_ticks(), patience = settles_all ? 0 : jfrc_clock_ticks_per_second();
    for (struct jfrc_listed_thread *each = interval ? jfrc_task_list_first() : NULL; each;
         each = each->hh.next) {
        if (settles_all && is_still_blocked(each, jfrc_thread_cpu_ns(each->id)))
            owe(&each->blocked, take_count(each, jfrc_monotonic_ns() / interval));
        if (settles_all) /* else it is at the thread's turn, which bounds the events of a second */
            pay(each, &each->blocked);
        if (now - each->running.start_ticks >= patience)
            pay(each, &each->running);
    }
}

/* The kernel writes "running", or a line that ends with the stack pointer and the program counter. */
static void look_at(int folder, struct look *look)
{
    struct jfrc_listed_thread *thread = look->thread;
    struct jfrc_sample *sample = &look->sample;
    char line[256];
    uint64_t cpu_ns = jfrc_thread_cpu_ns(thread->id);
    jfrc_task_read(folder, thread->id, "syscall", line, sizeof line);
    char *pc = strrchr(line, ' '), *sp = pc ? memrchr(line, ' ', (size_t)(pc - line)) : NULL;
    thread->blocked_cpu_ns = 0;
    if (!cpu_ns || (sp && strtoull(sp, NULL, 16) == 0)) { /* it has ended, or is the kernel's own worker */
        look->count = 0;
        return;
    }
    if (!line[0]) { /* a process that has changed its user may not read that file */
        jfrc_task_read(folder, thread->id, "stat", line, sizeof line);
        char state = *jfrc_stat_field(line, STATE_FIELD);
        sample->native = (struct jfrc_unwound){.end = JFRC_UNWOUND_FAILED};
        if (!state || state == 'R')
            return;
    } else if (sp) {
        jfrc_unwind_blocked(strtoull(pc, NULL, 16), strtoull(sp, NULL, 16), host->has_generated_code,
                            &sample->native);
    } else {
        return;
    }
    sample->thread = thread->id;
    sample->ticks = jfrc_clock_ticks();
    if (host->walk_blocked)
        host->walk_blocked(sample);
    if (jfrc_thread_cpu_ns(thread->id) == cpu_ns)
        thread->blocked_cpu_ns = cpu_ns;
}

static bool look_at_all(int folder, void *unused JFRC_UNUSED)
{
    for (struct look *look = looks; look < looks + look_count; look++) {
        struct jfrc_listed_thread *thread = look->thread;
        bool may_be_renamed = !thread->was_sampled;
        look_at(folder, look);
        if (may_be_renamed && thread->blocked_cpu_ns)
            jfrc_task_read(folder, thread->id, "comm", thread->name, sizeof thread->name);
    }
    return true;
}

static void note_blocked(const struct jfrc_sample *sample, jfrc_ref stack)
{
    struct jfrc_listed_thread *thread = jfrc_task_list_find(sample->thread);
    const char *state = host->blocked_state ? host->blocked_state(thread->id) : NULL;
    state = state ? state : "STATE_SLEEPING";
    jfrc_ref held = 0;
    hold(&held, stack);
    jfrc_vm_event_cancel();
    if (held != thread->blocked_stack || state != thread->blocked_state)
        pay(thread, &thread->blocked);
    hold(&thread->blocked_stack, 0);
    thread->blocked_stack = held;
    thread->blocked_state = state;
}

static void take_turn(struct jfrc_listed_thread *thread, uint64_t beat)
{
    uint64_t count = take_count(thread, beat), cpu_ns = jfrc_thread_cpu_ns(thread->id),
             now_ns = jfrc_monotonic_ns();
    uint64_t used_ns = cpu_ns - thread->turn_cpu_ns, passed_ns = now_ns - thread->turn_ns;
    thread->turn_cpu_ns = cpu_ns;
    thread->turn_ns = now_ns;
    if (is_still_blocked(thread, cpu_ns)) {
        owe(&thread->blocked, count);
        if (thread->blocked.count * interval >= JFRC_NS_PER_SECOND)
            pay(thread, &thread->blocked);
    } else if (cpu_ns && !thread->blocked_cpu_ns && used_ns >= passed_ns - passed_ns / IDLE_SHARE) {
        owe(&thread->running, count);
    } else {
        looks[look_count].thread = thread;
        looks[look_count++].count = count;
    }
}

static void take_turns(uint64_t beat)
{
    struct jfrc_listed_thread *thread = jfrc_task_list_find(position);
    look_count = 0;
    size_t count = HASH_COUNT(jfrc_task_list_first());
    for (size_t turns = 0; turns < count && turns < THREADS_A_BEAT && look_count < WALKS_A_BEAT; turns++) {
        thread = thread && thread->hh.next ? thread->hh.next : jfrc_task_list_first();
        position = thread->id;
        if (!thread->is_ours && thread->last_beat < beat)
            take_turn(thread, beat);
    }
}

static void look_and_note(void)
{
    if (host->hold_threads)
        host->hold_threads(true);
    bool has_looked = jfrc_task_list_use(look_at_all, NULL);
    if (host->hold_threads)
        host->hold_threads(false);
    jfrc_sampled_files_refresh();
    for (struct look *look = looks; has_looked && look < looks + look_count; look++) {
        struct jfrc_listed_thread *thread = look->thread;
        if (thread->blocked_cpu_ns)
            host->describe(&look->sample, note_blocked);
        else
            pay(thread, &thread->blocked);
        owe(thread->blocked_cpu_ns ? &thread->blocked : &thread->running, look->count);
        if (thread->blocked.count * interval >= JFRC_NS_PER_SECOND)
            pay(thread, &thread->blocked);
    }
}

uint64_t jfrc_wall_beat(uint64_t now_ns)
{
    if (!interval)
        return JFRC_NEVER;
    uint64_t beat = now_ns / interval;
    take_turns(beat);
    if (look_count > 0)
        look_and_note();
    return (beat + 1) * interval;
}

JFRC_AFTER_FORK(2)
{
    jfrc_keep_reachable(looks);
    looks = NULL;
    interval = 0;
}
