#include "jfr/blackbox/fatal_signals.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "os/macros.h"
#include "os/memory.h"
#include "os/signals.h"
#include "os/thread.h"

const siginfo_t *jfrc_signal_details(int number, const siginfo_t *info)
{
    return (uintptr_t)info % _Alignof(siginfo_t) == 0 && jfrc_memory_can_read(info) &&
                   jfrc_memory_can_read(&info->si_pid) && info->si_signo == number
               ? info
               : NULL;
}

/* abort() finds another way to end the process. */
bool jfrc_signal_is_harmless(const siginfo_t *details)
{
    return getpid() == 1 && details && details->si_code <= 0 &&
           !(details->si_signo == SIGABRT && details->si_code == SI_TKILL && details->si_pid == 1);
}

static void take_if_free(int number);

static bool comes_again(int number, const siginfo_t *info)
{
    return info && info->si_code > 0 && number != SIGABRT && number != SIGTRAP && number != SIGSYS;
}

void jfrc_signal_keep_open(int number, const siginfo_t *details, ucontext_t *context)
{
    if (details && jfrc_signal_may_have_made(details, context))
        sigdelset(&context->uc_sigmask, number);
}

static bool also_takes(const struct sigaction *handler, int number)
{
    struct sigaction other;
    return sigaction(number, NULL, &other) == 0 && other.sa_sigaction == handler->sa_sigaction;
}

/* A crash reporter takes SIGABRT too. */
static bool may_be_hotspots(const struct sigaction *handler)
{
    return (also_takes(handler, SIGXFSZ) || also_takes(handler, SIGPIPE)) && !also_takes(handler, SIGABRT);
}

/*
 * The kernel has put the default back, unless a later handler has passed the signal on to us. HotSpot does so
 * before it reports a crash, but only once to a handler with SA_RESETHAND. So there a fault gets a second
 * turn.
 */
static void let_it_end_us(int number, const siginfo_t *info, void *context)
{
    static _Atomic bool was_passed_on;
    jfrc_box_note_crash(number);
    struct sigaction present;
    sigaction(number, NULL, &present);
    if (present.sa_handler == SIG_DFL || !comes_again(number, info) || !may_be_hotspots(&present) ||
        atomic_exchange(&was_passed_on, true)) {
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        /* With its own details, for the core dump. It stays blocked until we return. */
        if (!info || syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info) != 0)
            raise(number);
        jfrc_signal_keep_open(number, info, context);
    }
    /* Only the kernel's own signal ends pid 1, and these two do not come again. */
    if (getpid() == 1 && info && (number == SIGTRAP || number == SIGSYS)) {
        sigset_t all;
        sigfillset(&all);
        jfrc_set_signal_mask(&all, NULL);
        __builtin_trap();
    }
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    const siginfo_t *details = jfrc_signal_details(number, info);
    if (jfrc_signal_is_harmless(details))
        take_if_free(number);
    else
        let_it_end_us(number, details, context);
    errno = saved_errno;
}

static void take_if_free(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    action = (struct sigaction){.sa_sigaction = on_signal,
                                .sa_flags = (int)(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_RESTART)};
    struct sigaction replaced;
    if (sigaction(number, &action, &replaced) == 0 && replaced.sa_handler != SIG_DFL)
        sigaction(number, &replaced, NULL); /* which another thread has just installed */
}

void jfrc_watch_fatal_signals(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < JFRC_COUNT(fatal); i++)
        take_if_free(fatal[i]);
}
