/* A thread of ours that does a piece of work whenever it is woken or due, and exists only while it is wanted.
 */
#ifndef JFRC_OS_SERVICE_H
#define JFRC_OS_SERVICE_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

/* Define one statically, with JFRC_SERVICE. */
struct jfrc_service {
    const char *name;
    uint64_t (*work)(void); /* returns when it next wants to run, on the monotonic clock, or JFRC_NEVER */

    pthread_mutex_t
        lock; /* guards the flags. It is held while the thread starts, and never during the work */
    bool is_wanted, is_running;
    _Atomic bool has_bell;
    sem_t bell; /* a semaphore, because a signal handler may post to one */
};

/* clang-format off */
#define JFRC_SERVICE(its_name, its_work) {.name = (its_name), .work = (its_work), .lock = PTHREAD_MUTEX_INITIALIZER}
/* clang-format on */

/* Repeatable. False if there is no thread to be had. */
bool jfrc_service_start(struct jfrc_service *service);

/* The thread ends once its work has returned, which this does not wait for. */
void jfrc_service_stop(struct jfrc_service *service);

bool jfrc_service_is_wanted(struct jfrc_service *service);

/* Signal-safe. */
void jfrc_service_wake(struct jfrc_service *service);

/* In a forked child. */
void jfrc_service_forget(struct jfrc_service *service);

#endif
