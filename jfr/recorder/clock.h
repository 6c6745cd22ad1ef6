/* The one clock of all event times: the TSC where the kernel itself trusts it, else CLOCK_MONOTONIC. */
#ifndef JFRC_RECORDER_CLOCK_H
#define JFRC_RECORDER_CLOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The same moment on the wall clock and in ticks. */
struct jfrc_moment {
    uint64_t wall_ns;
    uint64_t ticks;
};

/* Starts the clock; only the first call counts. The other calls make it if nobody has. */
void jfrc_clock_start(bool allow_tsc);

/* For the inline functions alone. The origin is 0 unless the clock has started, and is the TSC. */
extern _Atomic uint64_t jfrc_clock_tsc_origin __attribute__((visibility("hidden")));
uint64_t jfrc_clock_ticks_slowly(void);

/* For a path that must make no call: once the first is true, the second gives the ticks. */
static inline bool jfrc_clock_is_inline(void)
{
    return atomic_load_explicit(&jfrc_clock_tsc_origin, memory_order_relaxed) != 0; /* it stands alone */
}

static inline uint64_t jfrc_clock_ticks_inline(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc() - atomic_load_explicit(&jfrc_clock_tsc_origin, memory_order_relaxed);
#else
    return jfrc_clock_ticks_slowly();
#endif
}

/* Ticks since the start, never 0. Small numbers make short events. Signal-safe once started. */
static inline uint64_t jfrc_clock_ticks(void)
{
    return __builtin_expect(jfrc_clock_is_inline(), 1) ? jfrc_clock_ticks_inline()
                                                       : jfrc_clock_ticks_slowly();
}

/* Never changes. The first call measures it, and waits if the clock is under 10 ms old. */
uint64_t jfrc_clock_ticks_per_second(void);

struct jfrc_moment jfrc_clock_now(void);

#endif
