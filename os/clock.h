/*
 * The one clock of all event times: the processor's counter where the kernel itself trusts it, else
 * CLOCK_MONOTONIC. The names call that counter the TSC, on AArch64 too.
 */
#ifndef JFRC_OS_CLOCK_H
#define JFRC_OS_CLOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "os/cpu.h"

/* The same moment on the wall clock and in ticks. */
struct jfrc_moment {
    uint64_t wall_ns;
    uint64_t ticks;
};

/* Starts the clock; only the first call counts. The other calls make it if nobody has. */
void jfrc_clock_start(bool allow_tsc);

/* True while the clock is the TSC and nobody has read it, so that its zero can still move. */
bool jfrc_clock_may_follow(void);

/*
 * After that was true: from now on, gives the same ticks as the leader, to within half a reading. The leader
 * counts the TSC or monotonic nanoseconds, from any zero.
 */
void jfrc_clock_follow(uint64_t (*read_leader)(void), uint64_t leader_ticks_per_second);

/* What following added to the ticks, modulo 2^64, if somebody read the clock first after all. Else 0. */
extern _Atomic uint64_t jfrc_clock_jump __attribute__((visibility("hidden")));

/* For the inline functions alone. The origin is 0 unless the clock has been read, and is the TSC. */
extern _Atomic uint64_t jfrc_clock_tsc_origin __attribute__((visibility("hidden")));
uint64_t jfrc_clock_ticks_slowly(void);

/* For a path that must make no call: once the first is true, the second gives the ticks. */
static inline bool jfrc_clock_is_inline(void)
{
    return atomic_load_explicit(&jfrc_clock_tsc_origin, memory_order_relaxed) != 0; /* it stands alone */
}

static inline uint64_t jfrc_clock_ticks_inline(void)
{
    return jfrc_cpu_counter() - atomic_load_explicit(&jfrc_clock_tsc_origin, memory_order_relaxed);
}

/* Ticks since the start, never 0. Small numbers make short events. Signal-safe but for the first. */
static inline uint64_t jfrc_clock_ticks(void)
{
    return __builtin_expect(jfrc_clock_is_inline(), 1) ? jfrc_clock_ticks_inline()
                                                       : jfrc_clock_ticks_slowly();
}

/* Never changes. The first call measures it, and waits if the clock is under 10 ms old. */
uint64_t jfrc_clock_ticks_per_second(void);

struct jfrc_moment jfrc_clock_now(void);

#endif
