/*
 * Mutexes, and waits under them. Every mutex that a C program's thread can reach is taken through these.
 *
 * A holder cannot be cancelled, so no lock dies with a thread. And a signal handler can ask whether it has
 * interrupted a holder, before it takes any.
 */
#ifndef JFRC_OS_LOCK_H
#define JFRC_OS_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

void jfrc_lock(pthread_mutex_t *lock);
void jfrc_unlock(pthread_mutex_t *lock);

/* False if it could not be had by the deadline. */
bool jfrc_lock_until(pthread_mutex_t *lock, uint64_t deadline_ns);
/* Likewise for a deadline that the holder may set meanwhile. 0 is none. */
bool jfrc_lock_until_told(pthread_mutex_t *lock, const _Atomic uint64_t *deadline_ns);

/* Signal-safe. */
bool jfrc_holds_a_lock(void);

/* From now on that is true of the calling thread, because holders of locks wait for it. */
void jfrc_act_for_lock_holders(void);

/* False once the deadline has passed. May wake early, as any wait on a condition does. */
bool jfrc_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns);

/* For a mutex that is held for well under a microsecond: a waiter spins a little before it sleeps. */
void jfrc_init_brief_lock(pthread_mutex_t *lock);

#endif
