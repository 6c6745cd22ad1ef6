/* The start of our threads, the end of any thread, and fork(). */
#ifndef JFRC_OS_THREAD_H
#define JFRC_OS_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that takes none of the application's signals. Returns as pthread_create() does. */
int jfrc_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *context);

/* Define one as a thread-local, with only `run`. */
struct jfrc_exit_hook {
    void (*run)(void);
    struct jfrc_exit_hook *next;
    bool is_set;
};

/* Has the hook run once, as the calling thread ends. It may be set again, also from another destructor. */
void jfrc_on_thread_exit(struct jfrc_exit_hook *hook);

/*
 * Defines a function that runs in the child of a fork(), where the other threads are gone and may have held
 * any lock. So it frees and finishes nothing, and only forgets. A lower `order`, from 1, runs earlier.
 */
#define JFRC_AFTER_FORK(order)                                                \
    static void after_fork(void);                                             \
    __attribute__((constructor(100 + (order)))) static void watch_forks(void) \
    {                                                                         \
        pthread_atfork(NULL, NULL, after_fork);                               \
    }                                                                         \
    static void after_fork(void)

#endif
