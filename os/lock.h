/* Mutexes, and waits under them. */
#ifndef JFRC_OS_LOCK_H
#define JFRC_OS_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* False once the deadline has passed. May wake early, as any wait on a condition does. */
bool jfrc_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns);

/* For a mutex that is held for well under a microsecond: a waiter spins a little before it sleeps. */
void jfrc_init_brief_lock(pthread_mutex_t *lock);

/* A mutex that a signal handler may want. The handler first asks whether it has interrupted a holder. */
void jfrc_lock(pthread_mutex_t *lock);
void jfrc_unlock(pthread_mutex_t *lock);
bool jfrc_holds_a_lock(void);

#endif
