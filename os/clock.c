#include "os/clock.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "os/lock.h"
#include "os/macros.h"
#include "os/system_files.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    CALIBRATION_MS = 10,
    PAIRING_TRIES = 16,
};

enum source {
    NOT_STARTED,
    TSC,
    MONOTONIC,
};

_Atomic uint64_t jfrc_clock_tsc_origin;
_Atomic uint64_t jfrc_clock_jump;

/* A source's count, and another clock's at the same moment. */
struct pair {
    uint64_t count, other;
};

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic enum source chosen;
static struct pair started; /* with the monotonic clock */
static _Atomic uint64_t origin;
static _Atomic enum source source; /* from the first reading on; its release store publishes the last two */

static _Atomic uint64_t ticks_per_second; /* 0 until it is known */

static uint64_t read_source(enum source which)
{
    return which == TSC ? jfrc_cpu_counter() : jfrc_monotonic_ns();
}

/* The kernel gives up the TSC if it stops, drifts, or differs between cores. */
static bool kernel_trusts_tsc(void)
{
    char name[32];
    jfrc_file_read("/sys/devices/system/clocksource/clocksource0/current_clocksource", name, sizeof name);
    return strcmp(name, JFRC_CPU_CLOCK_SOURCE "\n") == 0;
}

static uint64_t wall_ns(void)
{
    return jfrc_read_clock_ns(CLOCK_REALTIME);
}

/* Reads the other clock between two counts, and keeps the try that was interrupted least. */
static struct pair pair_with(enum source which, uint64_t (*read_other)(void))
{
    struct pair best = {0};
    uint64_t best_gap = UINT64_MAX;
    for (int i = 0; i < PAIRING_TRIES; i++) {
        uint64_t before = read_source(which);
        uint64_t other = read_other();
        uint64_t gap = read_source(which) - before;
        if (gap < best_gap) {
            best = (struct pair){before + gap / 2, other};
            best_gap = gap;
        }
    }
    return best;
}

static void choose(bool allow_tsc)
{
    if (chosen != NOT_STARTED)
        return;
    int saved_errno = errno;
    enum source which = allow_tsc && kernel_trusts_tsc() ? TSC : MONOTONIC;
    started = pair_with(which, jfrc_monotonic_ns);
    chosen = which; /* last, since another thread may fork */
    errno = saved_errno;
}

static void publish(enum source which, uint64_t count_at_zero)
{
    origin = count_at_zero;
    jfrc_clock_tsc_origin = which == TSC ? count_at_zero : 0;
    atomic_store_explicit(&source, which, memory_order_release);
}

void jfrc_clock_start(bool allow_tsc)
{
    jfrc_lock(&start_lock);
    choose(allow_tsc);
    jfrc_unlock(&start_lock);
}

bool jfrc_clock_may_follow(void)
{
    jfrc_lock(&start_lock);
    choose(true);
    bool may = chosen == TSC && source == NOT_STARTED;
    jfrc_unlock(&start_lock);
    return may;
}

void jfrc_clock_follow(uint64_t (*read_leader)(void), uint64_t leader_ticks_per_second)
{
    enum source which = leader_ticks_per_second == JFRC_NS_PER_SECOND ? MONOTONIC : TSC;
    struct pair now = pair_with(which, read_leader);
    jfrc_lock(&start_lock);
    if (source != NOT_STARTED)
        jfrc_clock_jump = origin - (now.count - now.other);
    if (which == MONOTONIC) /* whoever read the clock first may have measured the TSC */
        ticks_per_second = JFRC_NS_PER_SECOND;
    publish(which, now.count - now.other);
    jfrc_unlock(&start_lock);
}

static enum source running_source(void)
{
    if (__builtin_expect(atomic_load_explicit(&source, memory_order_acquire) == NOT_STARTED, 0)) {
        jfrc_lock(&start_lock);
        choose(true);
        if (source == NOT_STARTED)
            publish(chosen, started.count - 1);
        jfrc_unlock(&start_lock);
    }
    return atomic_load_explicit(&source, memory_order_acquire);
}

uint64_t jfrc_clock_ticks_slowly(void)
{
    /* The choice calls the application's malloc() and free(), which cannot wait for it. */
    if (JFRC_UNLIKELY(chosen == NOT_STARTED) && jfrc_holds_a_lock()) {
        if (!jfrc_lock_until(&start_lock, 0))
            return 1;
        choose(true);
        jfrc_unlock(&start_lock);
    }
    uint64_t now = read_source(running_source()); /* whose acquire shows the origin that publish() stored */
    return now - origin;
}

static uint64_t measure_rate(void)
{
    if (running_source() != TSC)
        return JFRC_NS_PER_SECOND;
    if (jfrc_cpu_counter_rate())
        return jfrc_cpu_counter_rate();
    jfrc_sleep_until(started.other + CALIBRATION_MS * JFRC_NS_PER_MS);
    struct pair now = pair_with(TSC, jfrc_monotonic_ns);
    return (uint64_t)((double)(now.count - started.count) * (double)JFRC_NS_PER_SECOND /
                      (double)(now.other - started.other));
}

/* The first to finish decides. With pthread_once(), a signal handler or a child on musl could wait for good.
 */
uint64_t jfrc_clock_ticks_per_second(void)
{
    if (!ticks_per_second)
        atomic_compare_exchange_strong(&ticks_per_second, &(uint64_t){0}, measure_rate());
    return ticks_per_second;
}

struct jfrc_moment jfrc_clock_now(void)
{
    struct pair now = pair_with(running_source(), wall_ns);
    return (struct jfrc_moment){now.other, now.count - origin};
}

JFRC_AFTER_FORK(1)
{
    start_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
