#include "jfr/sampler/handler.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>

#include "os/macros.h"

enum {
    PASSED_ON = 0x6a6672 /* in si_errno, for the program's handler may pass it on to ours */
};

typedef void handler_fn(int signal, siginfo_t *info, void *context);

static jfrc_listener_fn *_Atomic listeners[JFRC_LISTENER_COUNT];
static handler_fn *_Atomic programs_handler; /* one that takes a single argument ignores the others */

static void on_signal(int signal, siginfo_t *info, void *context)
{
    if (!info || info->si_errno == PASSED_ON)
        return;
    int saved_errno = errno;
    bool is_ours = false;
    for (size_t i = 0; i < JFRC_LISTENER_COUNT; i++) {
        jfrc_listener_fn *listener = listeners[i];
        is_ours |= listener && listener(info, context);
    }
    errno = saved_errno;
    handler_fn *handler = programs_handler;
    if (handler && !is_ours) {
        info->si_errno = PASSED_ON;
        handler(signal, info, context);
    }
}

bool jfrc_handler_restore(void)
{
    struct sigaction present;
    if (sigaction(JFRC_SAMPLING_SIGNAL, NULL, &present) != 0)
        return false;
    if (present.sa_sigaction == on_signal && present.sa_flags & SA_SIGINFO)
        return true;
    if (present.sa_sigaction != on_signal)
        programs_handler =
            present.sa_handler == SIG_DFL || present.sa_handler == SIG_IGN ? NULL : present.sa_sigaction;

    /* On the alternate stack if there is one, which Go requires of the handlers on its threads. */
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigfillset(&action.sa_mask); /* or another handler could jump out of the middle of a walk */
    for (size_t i = 0; i < JFRC_COUNT(synchronous); i++)
        sigdelset(&action.sa_mask, synchronous[i]);
    return sigaction(JFRC_SAMPLING_SIGNAL, &action, NULL) == 0;
}

bool jfrc_handler_install(enum jfrc_listener which, jfrc_listener_fn *listener)
{
    listeners[which] = listener;
    return jfrc_handler_restore();
}

bool jfrc_handler_change_mask(int how)
{
    sigset_t ours, before;
    sigemptyset(&ours);
    sigaddset(&ours, JFRC_SAMPLING_SIGNAL);
    pthread_sigmask(how, &ours, &before);
    return sigismember(&before, JFRC_SAMPLING_SIGNAL);
}
