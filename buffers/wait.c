#include "buffers/wait.h"

#include <errno.h>

static struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / JFRC_NS_PER_SECOND),
                             .tv_nsec = (long)(ns % JFRC_NS_PER_SECOND)};
}

uint64_t jfrc_read_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * JFRC_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

bool jfrc_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns)
{
    struct timespec deadline = to_timespec(deadline_ns);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT;
}

void jfrc_sleep_until(uint64_t deadline_ns)
{
    struct timespec deadline = to_timespec(deadline_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR)
        continue;
}
