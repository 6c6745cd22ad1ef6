/* The start of our threads, the end of any thread, and fork(). */
#ifndef JFRC_OS_THREAD_H
#define JFRC_OS_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/*
 * Starts a thread that takes none of the application's signals, but for those that it raises itself: the
 * kernel kills a process that has blocked one of them. Returns as pthread_create() does. `thread` is NULL for
 * one that is not joined.
 */
int jfrc_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *context);

void jfrc_join_thread(pthread_t thread);

/*
 * Gives such a thread the mask of the one that started it. For one that runs a runtime's code which starts
 * threads: they and their processes would inherit ours, and Java interrupts a blocked channel by a signal.
 */
void jfrc_thread_take_starters_signals(void);

/* Did that start the calling thread? */
bool jfrc_thread_is_ours(void);

/* Whether the kernel knows of any thread of ours. */
bool jfrc_own_threads_linger(void);

/* Is it what that gives to pthread_create()? */
bool jfrc_is_own_thread_routine(void *(*run)(void *));

enum {
    JFRC_MAX_LISTED_THREADS = 32
};

/* The kernel's id of one of our threads, or 0, for each index below that. Signal-safe. */
pid_t jfrc_own_thread_id(size_t index);

/* Ours included. False also without /proc. Signal-safe. */
bool jfrc_process_has_one_thread(void);

/* False also without /proc, and while one of ours starts or ends. Signal-safe. */
bool jfrc_application_has_one_thread(void);

/* Have all of the application's threads ended? False if that cannot be told, as without /proc. */
bool jfrc_only_our_threads_remain(void);

/* For pthread_sigmask(), which leaves SIGURG open under `jfrc record`. `before` may be NULL. Signal-safe. */
void jfrc_set_signal_mask(const sigset_t *blocked, sigset_t *before);

/* Leaves the calling thread only the signals that it raises itself. `before` may be NULL. Signal-safe. */
void jfrc_block_signals(sigset_t *before);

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
 * any lock. So it uses no heap and finishes nothing, and only forgets. A lower `order`, from 1, runs earlier.
 */
#define JFRC_AFTER_FORK(order)                                                \
    static void after_fork(void);                                             \
    __attribute__((constructor(100 + (order)))) static void watch_forks(void) \
    {                                                                         \
        pthread_atfork(NULL, NULL, after_fork);                               \
    }                                                                         \
    static void after_fork(void)

#endif
