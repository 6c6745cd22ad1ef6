#include "os/lock.h"

#include <errno.h>

#include "os/cancellation.h"
#include "os/time.h"

static _Thread_local volatile int held_lock_count;
static _Thread_local volatile int cancellation; /* as it was before the first of them */

bool jfrc_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns)
{
    struct timespec deadline = jfrc_timespec_of(deadline_ns);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT;
}

void jfrc_init_brief_lock(pthread_mutex_t *lock)
{
    *lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
}

/* A signal handler may take and drop locks between any two steps of these. */
static void count_in(void)
{
    if (held_lock_count > 0) {
        held_lock_count++;
        return;
    }
    int state = jfrc_cancellation_off();
    held_lock_count = 1;
    cancellation = state;
}

static void count_out(void)
{
    int state = cancellation;
    if (--held_lock_count == 0)
        jfrc_cancellation_restore(state);
}

void jfrc_lock(pthread_mutex_t *lock)
{
    count_in();
    pthread_mutex_lock(lock);
}

bool jfrc_lock_until(pthread_mutex_t *lock, uint64_t deadline_ns)
{
    count_in();
    while (pthread_mutex_trylock(lock) != 0) { /* ThreadSanitizer does not know pthread_mutex_clocklock() */
        if (jfrc_monotonic_ns() >= deadline_ns) {
            count_out();
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    }
    return true;
}

bool jfrc_lock_until_told(pthread_mutex_t *lock, const _Atomic uint64_t *deadline_ns)
{
    count_in();
    for (int error = pthread_mutex_trylock(lock); error;) {
        uint64_t told_ns = *deadline_ns;
        if (told_ns && jfrc_monotonic_ns() >= told_ns) {
            count_out();
            return false;
        }
        struct timespec next_look =
            jfrc_timespec_of(jfrc_read_clock_ns(CLOCK_REALTIME) + 100 * JFRC_NS_PER_MS);
        error = pthread_mutex_timedlock(lock, &next_look);
    }
    return true;
}

void jfrc_unlock(pthread_mutex_t *lock)
{
    pthread_mutex_unlock(lock);
    count_out();
}

bool jfrc_holds_a_lock(void)
{
    return held_lock_count > 0;
}

void jfrc_act_for_lock_holders(void)
{
    count_in();
}
