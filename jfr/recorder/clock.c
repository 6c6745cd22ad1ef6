#include "jfr/recorder/clock.h"

#include <stdio.h>
#include <string.h>

#include "buffers/os.h"

enum {
    CALIBRATION_MS = 10,
    PAIRING_TRIES = 8,
};

enum source {
    NOT_STARTED,
    TSC,
    MONOTONIC,
};

_Atomic uint64_t jfrc_clock_tsc_origin;

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic enum source source; /* its release store publishes the next two */
static uint64_t origin;
static struct jfrc_moment started; /* with monotonic in place of wall time */

static pthread_once_t calibrated = PTHREAD_ONCE_INIT;
static uint64_t ticks_per_second = JFRC_NS_PER_SECOND;

static uint64_t read_source(enum source which)
{
#if defined(__x86_64__)
    if (which == TSC)
        return __builtin_ia32_rdtsc();
#endif
    return jfrc_monotonic_ns();
}

/* The kernel gives up the TSC if it stops, drifts, or differs between cores. */
static bool kernel_trusts_tsc(void)
{
    char name[8] = "";
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    bool trusted = file && fgets(name, sizeof name, file) && strcmp(name, "tsc\n") == 0;
    if (file)
        fclose(file);
    return trusted;
}

/* Reads `clock` between two tick counts, and keeps the try that was interrupted least. */
static struct jfrc_moment pair_with(enum source which, clockid_t clock)
{
    struct jfrc_moment best = {0};
    uint64_t best_gap = UINT64_MAX;
    for (int i = 0; i < PAIRING_TRIES; i++) {
        uint64_t before = read_source(which);
        uint64_t ns = jfrc_read_clock_ns(clock);
        uint64_t gap = read_source(which) - before;
        if (gap < best_gap) {
            best = (struct jfrc_moment){ns, before + gap / 2 - origin};
            best_gap = gap;
        }
    }
    return best;
}

void jfrc_clock_start(bool allow_tsc)
{
    pthread_mutex_lock(&start_lock);
    if (atomic_load(&source) == NOT_STARTED) {
        enum source chosen = allow_tsc && kernel_trusts_tsc() ? TSC : MONOTONIC;
        origin = read_source(chosen) - 1;
        started = pair_with(chosen, CLOCK_MONOTONIC);
        jfrc_clock_tsc_origin = chosen == TSC ? origin : 0;
        atomic_store_explicit(&source, chosen, memory_order_release);
    }
    pthread_mutex_unlock(&start_lock);
}

static enum source running_source(void)
{
    if (__builtin_expect(atomic_load_explicit(&source, memory_order_acquire) == NOT_STARTED, 0))
        jfrc_clock_start(true);
    return atomic_load_explicit(&source, memory_order_acquire);
}

uint64_t jfrc_clock_ticks_slowly(void)
{
    uint64_t now = read_source(running_source());
    return now - origin;
}

static void calibrate(void)
{
    if (running_source() != TSC)
        return;
    jfrc_sleep_until(started.wall_ns + CALIBRATION_MS * JFRC_NS_PER_MS);
    struct jfrc_moment now = pair_with(TSC, CLOCK_MONOTONIC);
    ticks_per_second = (uint64_t)((double)(now.ticks - started.ticks) * (double)JFRC_NS_PER_SECOND /
                                  (double)(now.wall_ns - started.wall_ns));
}

uint64_t jfrc_clock_ticks_per_second(void)
{
    pthread_once(&calibrated, calibrate);
    return ticks_per_second;
}

struct jfrc_moment jfrc_clock_now(void)
{
    return pair_with(running_source(), CLOCK_REALTIME);
}
