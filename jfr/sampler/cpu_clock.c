#include "jfr/sampler/cpu_clock.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>

#include "jfr/sampler/handler.h"
#include "os/file.h"
#include "os/time.h"
#include "os/unwind/cfi.h"

/* The kernel's structures are spelled out, since C libraries differ in them, or lack them. */
struct timer_event {
    const void *value;
    int signal, how, thread;
    int unused[11];
};

struct perf_attributes {
    uint32_t type, size;
    uint64_t config, period, sample_type, read_format, flags;
    uint32_t wakeup_events, unused[3];
};

enum {
    /* Each tick goes whole to the thread that it finds, so even the shortest threads get their share. */
    TICKED_CLOCK = 4,
    EXACT_CLOCK = 6,
    TO_THREAD = 4,

    PERF_SOFTWARE = 1,
    PERF_TASK_CLOCK = 1,
    PERF_WITHOUT_KERNEL = 1 << 5 | 1 << 6,
    PERF_CLOSE_ON_EXEC = 1 << 3,

    MAX_COUNT = 10000,
};

static const char alone, beside_perf; /* a timer's signal has the address of one */

static clockid_t clock_of(pid_t thread, unsigned kind)
{
    return (clockid_t)(~(unsigned)thread << 3 | kind);
}

uint64_t jfrc_thread_cpu_ns(pid_t thread)
{
    return jfrc_read_clock_ns(clock_of(thread, EXACT_CLOCK));
}

static void stop_timer(struct jfrc_cpu_clock *clock)
{
    if (clock->has_timer)
        syscall(SYS_timer_delete, clock->timer);
    clock->has_timer = false;
}

/* The first interval is a random part of one, or threads that end sooner would never be seen. */
static bool start_timer(struct jfrc_cpu_clock *clock, pid_t thread, uint64_t interval_ns, const char *kind)
{
    struct timer_event event = {kind, JFRC_SAMPLING_SIGNAL, TO_THREAD, thread, {0}};
    uint64_t chance = XXH3_64bits_withSeed(&thread, sizeof thread, jfrc_monotonic_ns());
    struct itimerspec times = {jfrc_timespec_of(interval_ns), jfrc_timespec_of(1 + chance % interval_ns)};
    stop_timer(clock);
    clock->has_timer = syscall(SYS_timer_create, clock_of(thread, TICKED_CLOCK), &event, &clock->timer) == 0;
    return clock->has_timer && syscall(SYS_timer_settime, clock->timer, 0, &times, NULL) == 0;
}

bool jfrc_cpu_clock_start(struct jfrc_cpu_clock *clock, pid_t thread, uint64_t interval_ns)
{
    return start_timer(clock, thread, interval_ns, clock->perf_page ? &beside_perf : &alone);
}

bool jfrc_cpu_clock_refine(struct jfrc_cpu_clock *clock, pid_t thread, uint64_t interval_ns)
{
    struct perf_attributes attributes = {.type = PERF_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_TASK_CLOCK,
                                         .period = interval_ns,
                                         .flags = PERF_WITHOUT_KERNEL,
                                         .wakeup_events = 1};
    if (!jfrc_thread_cpu_ns(thread)) /* its id may be another process's by now */
        return false;
    int fd = (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_CLOSE_ON_EXEC);
    void *page = fd < 0 ? MAP_FAILED : mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
    bool is_on = page != MAP_FAILED &&
                 fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread}) == 0 &&
                 fcntl(fd, F_SETSIG, JFRC_SAMPLING_SIGNAL) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0;
    if (is_on) {
        clock->perf_page = page;
        jfrc_cpu_clock_start(clock, thread, interval_ns);
    } else if (page != MAP_FAILED) {
        munmap(page, (size_t)getpagesize());
    }
    jfrc_close(fd);
    return is_on;
}

void jfrc_cpu_clock_stop(struct jfrc_cpu_clock *clock)
{
    stop_timer(clock);
    if (clock->perf_page)
        munmap(clock->perf_page, (size_t)getpagesize());
    clock->perf_page = NULL;
}

bool jfrc_cpu_clock_has_struck(const siginfo_t *info, const ucontext_t *context, uint32_t *count)
{
    if (info->si_code == POLL_IN) { /* a socket's urgent data comes as SI_KERNEL or POLL_PRI */
        /* An interrupt that a call's end has held back passes for user code, and the timer has that time too.
         */
        *count = !jfrc_cpu_was_in_system_call(context);
        return true;
    }
    if (info->si_code != SI_TIMER)
        return false;
    const void *kind = info->si_value.sival_ptr;
    *count = 1 + ((uint32_t)info->si_overrun < MAX_COUNT ? (uint32_t)info->si_overrun : MAX_COUNT);
    if (kind == &beside_perf && !jfrc_cpu_was_in_system_call(context))
        *count = 0;
    return kind == &alone || kind == &beside_perf;
}
