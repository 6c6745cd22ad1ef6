#include "jfr/sampler/handler.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>

#include "os/macros.h"
#include "os/thread.h"

enum {
    PASSED_ON = 0x6a6672, /* plus the level, in si_errno: the program's handler may pass it on to ours */
    LEVEL_COUNT = 4,
};

typedef void handler_fn(int signal, siginfo_t *info, void *context);

static jfrc_listener_fn *_Atomic listeners[JFRC_LISTENER_COUNT];

/*
 * A program that installs a handler is given ours as the old one, and may put that back or call it. So each
 * of its handlers that we step in front of gets another entry point of ours, which stands for that handler.
 */
static struct level {
    handler_fn *_Atomic handler; /* one that takes a single argument ignores the others */
    _Atomic uint64_t blocked;    /* while it runs, with bit 0 for signal 1 */
    _Atomic bool interrupts_calls, needs_own_stack;
} levels[LEVEL_COUNT];
static _Atomic int next_level;

/* With the mask that it has asked for, which stays if it leaves by longjmp(). */
static void pass_on(int level, int signal, siginfo_t *info, ucontext_t *context, bool is_first)
{
    handler_fn *handler = levels[level].handler;
    if (!handler)
        return;
    sigset_t blocked, before;
    bool sets_mask = is_first && context;
    if (sets_mask) {
        sigemptyset(&blocked);
        for (int number = 1; number <= 64; number++) {
            if (levels[level].blocked >> (number - 1) & 1 || sigismember(&context->uc_sigmask, number) == 1)
                sigaddset(&blocked, number);
        }
        jfrc_set_signal_mask(&blocked, &before);
    }
    info->si_errno = PASSED_ON + level;
    handler(signal, info, context);
    if (sets_mask)
        jfrc_set_signal_mask(&before, NULL);
}

static void on_signal(int level, int signal, siginfo_t *info, void *context)
{
    if (!info)
        return;
    if (info->si_errno >= PASSED_ON && info->si_errno < PASSED_ON + LEVEL_COUNT) {
        if (info->si_errno > PASSED_ON + level)
            pass_on(level, signal, info, context, false);
        return;
    }
    int saved_errno = errno;
    bool is_ours = false;
    for (size_t i = 0; i < JFRC_LISTENER_COUNT; i++) {
        jfrc_listener_fn *listener = listeners[i];
        is_ours |= listener && listener(info, context);
    }
    if (!is_ours)
        pass_on(level, signal, info, context, true);
    errno = saved_errno;
}

#define ENTRY(level)                                                          \
    static void on_signal_##level(int signal, siginfo_t *info, void *context) \
    {                                                                         \
        on_signal(level, signal, info, context);                              \
    }

ENTRY(0)
ENTRY(1)
ENTRY(2)
ENTRY(3)

static handler_fn *const entries[LEVEL_COUNT] = {on_signal_0, on_signal_1, on_signal_2, on_signal_3};

/* Returns its level. The last one is used over and over. */
static int note_programs(const struct sigaction *action)
{
    handler_fn *handler =
        action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN ? NULL : action->sa_sigaction;
    int level = next_level;
    level -= level == LEVEL_COUNT || (level > 0 && levels[level - 1].handler == handler);
    uint64_t blocked = action->sa_flags & SA_NODEFER ? 0 : UINT64_C(1) << (JFRC_SAMPLING_SIGNAL - 1);
    for (int number = 1; number <= 64; number++)
        blocked |= (uint64_t)(sigismember(&action->sa_mask, number) == 1) << (number - 1);
    levels[level].blocked = blocked;
    levels[level].interrupts_calls = handler && !(action->sa_flags & SA_RESTART);
    levels[level].needs_own_stack = handler && !(action->sa_flags & SA_ONSTACK);
    levels[level].handler = handler;
    return level;
}

/* LEVEL_COUNT if it is not ours. */
static int level_of(const struct sigaction *action)
{
    int level = 0;
    while (level < LEVEL_COUNT && action->sa_sigaction != entries[level])
        level++;
    return level;
}

static struct sigaction action_in_front_of(const struct sigaction *present)
{
    int level = level_of(present) < LEVEL_COUNT ? level_of(present) : note_programs(present);
    next_level = level + 1;
    /* On the alternate stack if there is one, which Go requires, unless the program's handler is not made for
     * it. */
    struct sigaction action = {.sa_sigaction = entries[level],
                               .sa_flags = SA_SIGINFO | (levels[level].needs_own_stack ? 0 : SA_ONSTACK) |
                                           (levels[level].interrupts_calls ? 0 : SA_RESTART)};
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigfillset(&action.sa_mask); /* or another handler could jump out of the middle of a walk */
    for (size_t i = 0; i < JFRC_COUNT(synchronous); i++)
        sigdelset(&action.sa_mask, synchronous[i]);
    return action;
}

bool jfrc_handler_restore(void)
{
    struct sigaction present;
    if (sigaction(JFRC_SAMPLING_SIGNAL, NULL, &present) != 0)
        return false;
    struct sigaction action = action_in_front_of(&present);
    if (present.sa_sigaction == action.sa_sigaction && present.sa_flags & SA_SIGINFO)
        return true;
    /* The program may change it again meanwhile, and then that change must not be lost. */
    for (handler_fn *expected = present.sa_sigaction;
         sigaction(JFRC_SAMPLING_SIGNAL, &action, &present) == 0;) {
        if (present.sa_sigaction == expected)
            return true;
        expected = action.sa_sigaction;
        action = action_in_front_of(&present);
    }
    return false;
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
