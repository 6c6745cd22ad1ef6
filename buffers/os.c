#include "buffers/os.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static _Thread_local volatile int held_lock_count;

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

bool jfrc_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns)
{
    struct timespec deadline = jfrc_timespec_of(deadline_ns);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT;
}

void jfrc_sleep_until(uint64_t deadline_ns)
{
    struct timespec deadline = jfrc_timespec_of(deadline_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR)
        continue;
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

static sigset_t size_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGXFSZ);
    return set;
}

bool jfrc_begin_writing(void)
{
    sigset_t set = size_signal(), before;
    pthread_sigmask(SIG_BLOCK, &set, &before);
    return sigismember(&before, SIGXFSZ);
}

void jfrc_end_writing(bool was_writing)
{
    if (was_writing)
        return;
    int saved_errno = errno;
    sigset_t set = size_signal();
    sigtimedwait(&set, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    errno = saved_errno;
}

void jfrc_make_parents(const char *path)
{
    char *copy = strdup(path);
    for (char *slash = copy; slash && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(copy, 0700);
        *slash = '/';
    }
    free(copy);
}

int jfrc_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *context)
{
    /* Faults must still reach the runtime's handler. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        pthread_setname_np(*thread, name);
    return error;
}
