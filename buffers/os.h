/* Locks, threads, files, and waits on the monotonic clock, which setting the date does not disturb. */
#ifndef JFRC_BUFFERS_OS_H
#define JFRC_BUFFERS_OS_H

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

/* Signal-safe. */
void jfrc_sleep_until(uint64_t deadline_ns);

struct timespec jfrc_timespec_of(uint64_t ns);

/* For a mutex that is held for well under a microsecond: a waiter spins a little before it sleeps. */
void jfrc_init_brief_lock(pthread_mutex_t *lock);

/* A mutex that a signal handler may want. The handler first asks whether it has interrupted a holder. */
void jfrc_lock(pthread_mutex_t *lock);
void jfrc_unlock(pthread_mutex_t *lock);
bool jfrc_holds_a_lock(void);

/*
 * Between these two, a write past `ulimit -f` fails with EFBIG and does not end the process. The second
 * takes what the first returned, and preserves errno. Signal-safe.
 */
bool jfrc_begin_writing(void);
void jfrc_end_writing(bool was_writing);

/* Makes the directories that `path` lies in, for their owner alone. Whoever then opens it sees a failure. */
void jfrc_make_parents(const char *path);

/* Starts a thread that takes none of the application's signals. Returns as pthread_create() does. */
int jfrc_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *context);

#endif
