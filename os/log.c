#include "os/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "os/cancellation.h"
#include "os/fence.h"
#include "os/file.h"
#include "os/lock.h"
#include "os/macros.h"
#include "os/signals.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    MAX_WAITING = 32,
    PAUSE_WAIT_SECONDS = 5,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* held while the sink runs */
static jfrc_log_fn *_Atomic sink;
static void *sink_context;
static _Atomic bool is_paused;
/* Around the lock. The sink or a signal handler may call exit(), and a destructor then comes back here. */
static _Thread_local volatile bool is_inside;

/* Whoever sets `first` has the slot, and storing `second` hands it to the lock's holder. */
static struct waiting {
    const char *_Atomic first, *_Atomic second;
} waiting[MAX_WAITING];

static const char *const level_names[] = {
    [JFRC_LOG_TRACE] = "trace",     [JFRC_LOG_DEBUG] = "debug", [JFRC_LOG_INFO] = "info",
    [JFRC_LOG_WARNING] = "warning", [JFRC_LOG_ERROR] = "error",
};

static _Atomic enum jfrc_log_level threshold = JFRC_LOG_WARNING;

enum jfrc_log_level jfrc_log_threshold(void)
{
    return atomic_load(&threshold);
}

void jfrc_log_set_threshold(enum jfrc_log_level level)
{
    atomic_store(&threshold, level);
}

/* For the caller to free. NULL when out of memory. */
static char *escape(const char *message)
{
    char *escaped = malloc(strlen(message) * strlen("\\xff") + 1), *out = escaped;
    for (const unsigned char *at = (const unsigned char *)message; out && *at; at++) {
        bool is_c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        at += is_c1;
        if (is_c1 || *at == 0x7f || (*at < ' ' && *at != '\n' && *at != '\t'))
            out += sprintf(out, "\\x%02x", *at);
        else
            *out++ = (char)*at;
    }
    if (out)
        *out = '\0';
    return escaped;
}

static struct stat first_standard_error;
static int first_access_mode;

static int access_mode(int fd)
{
    return fcntl(fd, F_GETFL) & O_ACCMODE;
}

/* If the library is loaded late, the number may have been reused already. No such one survived an exec(). */
__attribute__((constructor(101))) static void note_standard_error(void)
{
    int saved_errno = errno;
    if (fcntl(STDERR_FILENO, F_GETFD) == 0)
        fstat(STDERR_FILENO, &first_standard_error);
    first_access_mode = access_mode(STDERR_FILENO);
    errno = saved_errno;
}

/*
 * A program that closes descriptor 2 gets that number for its next file or socket. Nothing tells this from a
 * redirection for sure, but a redirected one survives exec and is not open for reading. Signal-safe.
 */
static bool has_standard_error(void)
{
    struct stat now, output;
    if (fstat(STDERR_FILENO, &now) != 0)
        return false;
    /* A new file may have the inode number of a deleted one, and both ends of a pipe have the same. */
    int mode = access_mode(STDERR_FILENO);
    if (jfrc_is_same_file(&now, &first_standard_error) && mode == first_access_mode)
        return true;
    if (fcntl(STDERR_FILENO, F_GETFD) != 0)
        return false;
    if (fstat(STDOUT_FILENO, &output) == 0 && jfrc_is_same_file(&now, &output))
        return mode == access_mode(STDOUT_FILENO) || (mode == O_WRONLY && !S_ISFIFO(now.st_mode));
    return mode == O_WRONLY;
}

void jfrc_log_print(const char *const texts[JFRC_LOG_PARTS])
{
    struct iovec parts[JFRC_LOG_PARTS];
    for (size_t i = 0; i < JFRC_LOG_PARTS; i++)
        parts[i] = (struct iovec){(void *)(uintptr_t)texts[i], strlen(texts[i])};
    int saved_errno = errno, cancellation = jfrc_cancellation_off();
    /* Under `stty tostop`, a job in the background would get it. */
    bool was_blocked = jfrc_signal_change_mask(SIG_BLOCK, SIGTTOU);
    unsigned held_signals = jfrc_begin_writing();
    while (has_standard_error() && writev(STDERR_FILENO, parts, JFRC_COUNT(parts)) < 0 && errno == EINTR)
        continue;
    jfrc_end_writing(held_signals);
    if (!was_blocked)
        jfrc_signal_change_mask(SIG_UNBLOCK, SIGTTOU);
    jfrc_cancellation_restore(cancellation);
    errno = saved_errno;
}

static void print(enum jfrc_log_level level, const char *first, const char *second)
{
    jfrc_log_print((const char *const[]){"[jfrcore][", level_names[level], "] ", first, second, "\n"});
}

/* Once it has waited in vain, it waits no more until there has been room. */
static bool await_room(void)
{
    enum {
        WAIT_MS = 1000
    };
    static _Atomic bool is_stalled;
    int saved_errno = errno, cancellation = jfrc_cancellation_off();
    int count = has_standard_error()
                    ? poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, is_stalled ? 0 : WAIT_MS)
                    : 0;
    bool has_room = count > 0 || (count < 0 && errno != EINTR); /* `ulimit -n 0` forbids the question */
    is_stalled = !has_room;
    jfrc_cancellation_restore(cancellation);
    errno = saved_errno;
    return has_room;
}

/* Needs the lock, unless `log` is NULL. */
static void pass_on_waiting(jfrc_log_fn *log)
{
    for (struct waiting *slot = waiting; slot < waiting + MAX_WAITING; slot++) {
        const char *second = atomic_exchange(&slot->second, NULL),
                   *first = second ? atomic_exchange(&slot->first, NULL) : NULL;
        char *message;
        if (first && !log) {
            if (await_room())
                print(JFRC_LOG_WARNING, first, second);
        } else if (first && asprintf(&message, "%s%s", first, second) >= 0) {
            log(sink_context, JFRC_LOG_WARNING, message);
            free(message);
        }
    }
}

/* False if there is no sink to be had. `message` may be NULL. */
static bool pass_on(enum jfrc_log_level level, const char *message)
{
    if (!sink || is_inside)
        return false;
    is_inside = true;
    jfrc_lock(&lock);
    bool may_call = !is_paused || !jfrc_thread_is_ours();
    jfrc_log_fn *log = may_call ? sink : NULL;
    if (may_call)
        pass_on_waiting(log);
    if (log && message)
        log(sink_context, level, message);
    jfrc_unlock(&lock);
    is_inside = false;
    return log;
}

void jfrc_log_deliver(void)
{
    pass_on(JFRC_LOG_OFF, NULL);
}

void jfrc_log_set_sink(jfrc_log_fn *log, void *context)
{
    if (is_inside) { /* the interrupted call may go on, or another thread's, so no context can change */
        sink = NULL;
        return;
    }
    is_inside = true;
    jfrc_lock(&lock);
    pass_on_waiting(sink);
    sink = NULL; /* so that no child that is forked meanwhile pairs a function with another's context */
    jfrc_fence_stores();
    sink_context = context;
    sink = log;
    jfrc_unlock(&lock);
    is_inside = false;
}

void jfrc_log_pause(bool pauses)
{
    is_paused = pauses;
    if (pauses && jfrc_lock_until(&lock, jfrc_monotonic_ns() + PAUSE_WAIT_SECONDS * JFRC_NS_PER_SECOND))
        jfrc_unlock(&lock);
}

void jfrc_log_end(void)
{
    is_inside = true;
    bool has_lock = jfrc_lock_until(&lock, jfrc_monotonic_ns() + JFRC_NS_PER_SECOND);
    pass_on_waiting(has_lock && jfrc_thread_is_ours() ? sink : NULL); /* any other may be in a handler */
    sink = NULL;
    if (has_lock)
        jfrc_unlock(&lock);
    is_inside = false;
}

static _Atomic bool has_unseen_locks;

void jfrc_log_expect_unseen_locks(void)
{
    has_unseen_locks = true;
}

void jfrc_log(enum jfrc_log_level level, const char *format, ...)
{
    if (level < jfrc_log_threshold() || level >= JFRC_LOG_OFF)
        return;
    int saved_errno = errno;
    char *message;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length >= 0) {
        char *escaped = escape(message);
        bool may_be_awaited = has_unseen_locks || jfrc_holds_a_lock() || jfrc_thread_is_ours();
        if (escaped && !pass_on(level, escaped) && (!may_be_awaited || await_room()))
            print(level, escaped, "");
        free(escaped);
        free(message);
    }
    errno = saved_errno;
}

void jfrc_log_last_words(const char *first, const char *second)
{
    if (jfrc_log_threshold() <= JFRC_LOG_WARNING && await_room())
        print(JFRC_LOG_WARNING, first, second);
}

void jfrc_log_warning_safely(const char *first, const char *second)
{
    for (struct waiting *slot = waiting;
         sink && jfrc_log_threshold() <= JFRC_LOG_WARNING && slot < waiting + MAX_WAITING; slot++) {
        if (atomic_compare_exchange_strong(&slot->first, &(const char *){NULL}, first)) {
            slot->second = second;
            return;
        }
    }
    jfrc_log_last_words(first, second);
}

void jfrc_log_forget_parent(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

JFRC_AFTER_FORK(1)
{
    jfrc_log_forget_parent();
    is_paused = false;
}
