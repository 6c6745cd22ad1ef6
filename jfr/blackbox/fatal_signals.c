#include "jfr/blackbox/fatal_signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "os/macros.h"

static bool comes_again(int number, const siginfo_t *info)
{
    return info && info->si_code > 0 && number != SIGABRT && number != SIGTRAP && number != SIGSYS;
}

/*
 * The kernel has put the default back, unless a later handler has passed the signal on to us. HotSpot does so
 * before it reports a crash, but only once to a handler with SA_RESETHAND. So a fault gets a second turn.
 */
static void on_signal(int number, siginfo_t *info, void *context JFRC_UNUSED)
{
    static _Atomic bool was_passed_on;
    int saved_errno = errno;
    jfrc_box_note_crash(number);
    struct sigaction present;
    sigaction(number, NULL, &present);
    if (present.sa_handler == SIG_DFL || !comes_again(number, info) ||
        atomic_exchange(&was_passed_on, true)) {
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        /* With its own details, for the core dump. It stays blocked until we return. */
        if (!info || syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info) != 0)
            raise(number);
    }
    errno = saved_errno;
}

void jfrc_watch_fatal_signals(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < JFRC_COUNT(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL)
            continue;
        action = (struct sigaction){.sa_sigaction = on_signal,
                                    .sa_flags = (int)(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND)};
        sigaction(fatal[i], &action, NULL);
    }
}
