#include "preload/signals.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jfr/sampler/handler.h"
#include "os/signals.h"
#include "preload/ends.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* programs call them all the same */

/* Not in every C library's headers.
 * NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-redundant-*) */
#pragma GCC diagnostic ignored "-Wredundant-decls"
sighandler_t bsd_signal(int number, sighandler_t handler);
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-redundant-*) */

/* clang-format off */
#define FOR_EACH_CALL(X) X(__sysv_signal) X(pthread_sigmask) X(sigaction) X(sigignore) X(signal) X(sigprocmask) X(sigset)
/* clang-format on */
#include "preload/interpose.h"

static bool is_fatal(int number)
{
    return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM ||
           number == SIGPIPE || number == SIGALRM || jfrc_signal_is_of_a_crash(number);
}

/* Returns whether it was open before. */
static bool change_mask(int how, int number)
{
    sigset_t set, before;
    sigemptyset(&set);
    sigaddset(&set, number);
    NEXT(pthread_sigmask)(how, &set, &before);
    return !sigismember(&before, number);
}

static void write_and_die(int number, siginfo_t *info, void *context);

/*
 * Code that gets past us, as with RTLD_DEEPBIND, is given our handler as the old one. It may call that with
 * one argument, or put it back with signal().
 */
static bool is_called_by_kernel(int number)
{
    struct sigaction present;
    return NEXT(sigaction)(number, NULL, &present) == 0 && present.sa_sigaction == write_and_die &&
           present.sa_flags & SA_SIGINFO;
}

/* It takes the place of SIG_DFL, which is what the program is told. */
static void write_and_die(int number, siginfo_t *info, void *context)
{
    bool is_direct = is_called_by_kernel(number);
    bool is_sent = is_direct && info->si_code <= 0 &&
                   !(number == SIGABRT && info->si_code == SI_TKILL && info->si_pid == getpid());
    /* A container's first process does not die of it. */
    if (getpid() == 1 && (is_sent || !jfrc_signal_is_of_a_crash(number))) {
        if (number != SIGPIPE && number != SIGALRM)
            hooks->save(); /* but SIGKILL may be next */
        return;
    }
    /* Another handler would overwrite an alternate stack that we have left, and its _exit() wait for us. */
    uint64_t mask = swap_mask(UINT64_MAX);
    end_recording(number);
    NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    /* A crash's core dump is better with the signal's details, and without our frames. */
    if (!is_direct || syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info) != 0)
        raise(number);
    if (!jfrc_signal_is_of_a_crash(number)) /* a return into sigsuspend() would block it again */
        change_mask(SIG_UNBLOCK, number);
    else if (is_direct)
        sigdelset(&((ucontext_t *)context)->uc_sigmask, number);
    swap_mask(mask);
}

static void note_change(int number)
{
    struct sigaction present;
    int saved_errno = errno;
    if (hooks && number == JFRC_SAMPLING_SIGNAL) {
        hooks->on_handler_change();
    } else if (hooks && is_fatal(number) && NEXT(sigaction)(number, NULL, &present) == 0 &&
               present.sa_handler == SIG_DFL) {
        struct sigaction ours = {.sa_sigaction = write_and_die,
                                 .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
        memset(&ours.sa_mask, 0xff, sizeof ours.sa_mask); /* sigfillset() leaves out the C library's own */
        if (NEXT(sigaction)(number, &ours, &present) == 0 && present.sa_handler != SIG_DFL)
            NEXT(sigaction)(number, &present, NULL); /* which another thread has just installed */
    }
    errno = saved_errno;
}

static _Atomic bool were_unwatched;

void watch_signals(void)
{
    for (int number = 1; number < SIGSYS; number++)
        note_change(number);
}

/* Another thread's exec() is not the child's. */
static void after_fork_in_child(void)
{
    if (were_unwatched)
        watch_signals();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

void unwatch_signals(void)
{
    were_unwatched = true;
    for (int number = 1; number < SIGSYS; number++) {
        struct sigaction present;
        if (is_fatal(number) && is_called_by_kernel(number) &&
            NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, &present) == 0 &&
            present.sa_sigaction != write_and_die)
            NEXT(sigaction)(number, &present, NULL); /* which another thread has just installed */
    }
}

/* Until ours is in front of it again, the program's new handler would get this thread's samples. */
static bool hold_samples(int number)
{
    return hooks && number == JFRC_SAMPLING_SIGNAL && change_mask(SIG_BLOCK, number);
}

static void release_samples(bool are_held)
{
    if (are_held)
        change_mask(SIG_UNBLOCK, JFRC_SAMPLING_SIGNAL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    bool are_held = action && hold_samples(number);
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0 && old && old->sa_sigaction == write_and_die)
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    if (result == 0 && action)
        note_change(number);
    release_samples(are_held);
    return result;
}

static sighandler_t after_signal(int number, sighandler_t old)
{
    note_change(number);
    return (uintptr_t)old == (uintptr_t)write_and_die ? SIG_DFL : old;
}

static sighandler_t set_handler(__typeof__(signal) *set, int number, sighandler_t handler)
{
    bool are_held = hold_samples(number);
    sighandler_t old = after_signal(number, set(number, handler));
    release_samples(are_held);
    return old;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(NEXT(signal), number, handler);
}

/* What signal() means to a program in strict ISO C. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(NEXT(__sysv_signal), number, handler);
}

/* It reads and changes the mask itself. */
EXPORTED sighandler_t sigset(int number, sighandler_t handler)
{
    return after_signal(number, NEXT(sigset)(number, handler));
}

EXPORTED int sigignore(int number)
{
    int result = NEXT(sigignore)(number);
    note_change(number);
    return result;
}

/* Other names of those. NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*) */
EXPORTED int __sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return sigaction(number, action, old);
}

EXPORTED sighandler_t bsd_signal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

EXPORTED sighandler_t ssignal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return __sysv_signal(number, handler);
}

/* A program that blocks a profiler's signal too is blocking them all, and does not mean ours. */
static const sigset_t *without_ours(int how, const sigset_t *set, sigset_t *copy)
{
    if (!hooks || !set || how == SIG_UNBLOCK || !sigismember(set, SIGVTALRM))
        return set;
    *copy = *set;
    sigdelset(copy, JFRC_SAMPLING_SIGNAL);
    return copy;
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t copy;
    return NEXT(sigprocmask)(how, without_ours(how, set, &copy), old);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t copy;
    return NEXT(pthread_sigmask)(how, without_ours(how, set, &copy), old);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
