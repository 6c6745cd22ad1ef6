/* Timed waits on the monotonic clock, which setting the date does not disturb. */
#ifndef JFRC_BUFFERS_WAIT_H
#define JFRC_BUFFERS_WAIT_H

#include <pthread.h>
#include <stdbool.h>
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

/* False once the deadline has passed. May wake early, as any wait on a condition does. */
bool jfrc_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns);

void jfrc_sleep_until(uint64_t deadline_ns);

#endif
