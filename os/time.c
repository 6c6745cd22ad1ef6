#include "os/time.h"

#include <errno.h>
#include <stddef.h>

#include "os/cancellation.h"

struct timespec jfrc_timespec_of(uint64_t ns)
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

void jfrc_sleep_until(uint64_t deadline_ns)
{
    struct timespec deadline = jfrc_timespec_of(deadline_ns);
    int cancellation = jfrc_cancellation_off();
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR)
        continue;
    jfrc_cancellation_restore(cancellation);
}
