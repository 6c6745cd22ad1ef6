#include "os/lock.h"

#include <errno.h>

#include "os/time.h"

static _Thread_local volatile int held_lock_count;

bool jfrc_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns)
{
    struct timespec deadline = jfrc_timespec_of(deadline_ns);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT;
}

void jfrc_init_brief_lock(pthread_mutex_t *lock)
{
    *lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
}

void jfrc_lock(pthread_mutex_t *lock)
{
    held_lock_count++;
    pthread_mutex_lock(lock);
}

void jfrc_unlock(pthread_mutex_t *lock)
{
    pthread_mutex_unlock(lock);
    held_lock_count--;
}

bool jfrc_holds_a_lock(void)
{
    return held_lock_count > 0;
}
