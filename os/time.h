/* The kernel's clocks. Deadlines are on the monotonic one, which setting the date does not disturb. */
#ifndef JFRC_OS_TIME_H
#define JFRC_OS_TIME_H

#include <stdint.h>
#include <time.h>

#define JFRC_NS_PER_MS UINT64_C(1000000)
#define JFRC_NS_PER_SECOND UINT64_C(1000000000)
#define JFRC_NEVER UINT64_MAX

/* Signal-safe. */
uint64_t jfrc_read_clock_ns(clockid_t clock);

static inline uint64_t jfrc_monotonic_ns(void)
{
    return jfrc_read_clock_ns(CLOCK_MONOTONIC);
}

/* No cancellation point. Signal-safe. */
void jfrc_sleep_until(uint64_t deadline_ns);

struct timespec jfrc_timespec_of(uint64_t ns);

static inline uint64_t jfrc_ns_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * JFRC_NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

#endif
