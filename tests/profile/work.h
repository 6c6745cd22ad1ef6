/* Work whose shares are known, because it watches its thread's CPU clock. */
#ifndef TESTS_PROFILE_WORK_H
#define TESTS_PROFILE_WORK_H

#include <stdint.h>
#include <time.h>

#define KEPT __attribute__((noinline, used))

static inline int64_t read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/*
 * Reading the CPU clock lets the kernel switch threads between its ticks, and on a busy machine no tick would
 * then find this one. So it is read seldom.
 */
__attribute__((always_inline)) static inline void spin(int64_t us)
{
    for (int64_t end = read_us(CLOCK_THREAD_CPUTIME_ID) + us; us > 0;
         us = end - read_us(CLOCK_THREAD_CPUTIME_ID)) {
        for (int64_t soonest = read_us(CLOCK_MONOTONIC) + us; read_us(CLOCK_MONOTONIC) < soonest;) {
            for (int i = 0; i < 100000; i++)
                __asm__ volatile("");
        }
    }
}

#endif
