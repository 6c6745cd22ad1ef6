#include "jfr/sampler/handler.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "os/macros.h"
#include "os/memory.h"
#include "os/restarts.h"
#include "os/signals.h"
#include "os/thread.h"
#include "os/unwind/code_map.h"

enum {
    LEVEL_COUNT = 16,
    LEVEL_BITS = (1 << LEVEL_COUNT) - 1,
    /* In si_errno, with a bit for each level so far: the program's handler may pass the signal on to ours. */
    PASSED_ON = 0x6a66 << LEVEL_COUNT,
};

typedef void handler_fn(int signal, siginfo_t *info, void *context);

static jfrc_listener_fn *_Atomic listeners[JFRC_LISTENER_COUNT];

/*
 * A program that installs a handler is given ours as the old one, and may put that back or call it. So each
 * of its handlers that we step in front of gets another entry point of ours, which stands for that handler
 * for good. The first stands for none, and the last for the latest of those that have found no room.
 */
static struct level {
    handler_fn *_Atomic handler; /* one that takes a single argument ignores the others */
    _Atomic uint64_t blocked;    /* while it runs, with bit 0 for signal 1 */
    _Atomic unsigned flags;
    _Atomic pid_t runner; /* the last thread to enter it, until that has left */
} levels[LEVEL_COUNT] = {{.flags = SA_RESTART | SA_ONSTACK}};
static _Atomic int last_level;
static _Atomic bool was_replaced;

static void forget_handler(int level);

static void call(int level, int signal, siginfo_t *info, void *context)
{
    handler_fn *handler = levels[level].handler;
    pid_t self = gettid();
    levels[level].runner = self;
    if (handler)
        handler(signal, info, context);
    atomic_compare_exchange_strong(&levels[level].runner, &self, 0);
}

static void pass_on(int level, int signal, siginfo_t *info, void *context, int passed_levels)
{
    int before = info->si_errno;
    info->si_errno = PASSED_ON | passed_levels | 1 << level;
    call(level, signal, info, context);
    info->si_errno = before;
}

/* With the mask that it has asked for, which stays if it leaves by longjmp(). */
__attribute__((noinline)) static void pass_on_first(int level, int signal, siginfo_t *info,
                                                    ucontext_t *context)
{
    if (!levels[level].handler)
        return;
    for (size_t i = 0; i < LEVEL_COUNT; i++) /* what such a jump has left */
        atomic_compare_exchange_strong(&levels[i].runner, &(pid_t){gettid()}, 0);
    if (levels[level].flags & SA_RESETHAND)
        forget_handler(level);
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (int number = 1; number <= 64; number++) {
        if (levels[level].blocked >> (number - 1) & 1 || sigismember(&context->uc_sigmask, number) == 1)
            sigaddset(&blocked, number);
    }
    jfrc_set_signal_mask(&blocked, &before);
    pass_on(level, signal, info, context, 0);
    jfrc_set_signal_mask(&before, NULL);
}

/* Real ones mostly lie just above our frame. */
static bool are_real(int signal, const siginfo_t *info, const void *context)
{
    const uintptr_t just_above_bytes = 4096;
    return jfrc_signal_may_have_made(info, context) &&
           ((uintptr_t)info - (uintptr_t)__builtin_frame_address(0) < just_above_bytes ||
            jfrc_memory_can_read(info)) &&
           info->si_signo == signal;
}

static bool listen_to(const siginfo_t *info, const ucontext_t *context)
{
    bool is_ours = false;
    for (size_t i = 0; i < JFRC_LISTENER_COUNT; i++) {
        jfrc_listener_fn *listener = listeners[i];
        is_ours |= listener && listener(info, context);
    }
    return is_ours;
}

/*
 * The kernel drops a signal for a thread that has ours pending. Go never sends a second before the first has
 * come, so it would wait for ever to stop that thread. It is made for stray ones, and gets all of ours.
 */
static bool is_gos(int level)
{
    uintptr_t handler = (uintptr_t)levels[level].handler;
    if (!handler)
        return false;
    const struct jfrc_code_file *file = jfrc_code_map_find(jfrc_code_map_acquire(), handler);
    bool has_go = file && file->has_go;
    jfrc_code_map_release();
    return has_go;
}

static void on_signal(int level, int signal, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    if (!are_real(signal, info, context)) {
        if (levels[level].runner != gettid())
            call(level, signal, info, context);
    } else if ((info->si_errno & ~LEVEL_BITS) == PASSED_ON) {
        if (!(info->si_errno & 1 << level))
            pass_on(level, signal, info, context, info->si_errno);
    } else {
        bool is_ours = listen_to(info, context);
        if (!is_ours || is_gos(level))
            pass_on_first(level, signal, info, context);
        else if (info->si_code != POLL_IN) /* a perf event's comes outside any call */
            jfrc_leave_restart_to_next_signal(context);
        if (is_ours) /* once signal() has put us back, the kernel leaves there what an earlier one had */
            info->si_signo = 0;
    }
    errno = saved_errno;
}

/* clang-format off */
#define FOR_EACH_LEVEL(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE(level) \
    static void on_signal_##level(int signal, siginfo_t *info, void *context) { on_signal(level, signal, info, context); }
#define NAME(level) on_signal_##level,
/* clang-format on */

FOR_EACH_LEVEL(DEFINE)

static handler_fn *const entries[LEVEL_COUNT] = {FOR_EACH_LEVEL(NAME)};

/* Returns its level. Two threads at once may give it two. */
static int note_programs(const struct sigaction *action)
{
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN)
        return 0;
    unsigned flags = (unsigned)action->sa_flags & (SA_RESTART | SA_ONSTACK | SA_RESETHAND);
    uint64_t blocked = action->sa_flags & SA_NODEFER ? 0 : UINT64_C(1) << (JFRC_SAMPLING_SIGNAL - 1);
    for (int number = 1; number <= 64; number++)
        blocked |= (uint64_t)(sigismember(&action->sa_mask, number) == 1) << (number - 1);
    for (int level = 1; level < LEVEL_COUNT; level++) {
        if (levels[level].handler == action->sa_sigaction && levels[level].blocked == blocked &&
            levels[level].flags == flags)
            return level;
    }
    int level = last_level < LEVEL_COUNT ? ++last_level : LEVEL_COUNT;
    level = level < LEVEL_COUNT ? level : LEVEL_COUNT - 1;
    levels[level].blocked = blocked;
    levels[level].flags = flags;
    levels[level].handler = action->sa_sigaction;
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
    /* On the alternate stack if there is one, which Go requires, unless the program's handler is not made for
     * it. */
    struct sigaction action = {.sa_sigaction = entries[level],
                               .sa_flags =
                                   SA_SIGINFO | (int)(levels[level].flags & (SA_ONSTACK | SA_RESTART))};
    static const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    /* Or another handler could jump out of the middle of a walk. sigfillset() leaves out the one that
     * cancels. */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    for (size_t i = 0; i < JFRC_COUNT(synchronous); i++)
        sigdelset(&action.sa_mask, synchronous[i]);
    return action;
}

/* As the kernel would for SA_RESETHAND. */
__attribute__((noinline)) static void forget_handler(int level)
{
    struct sigaction present, action = action_in_front_of(&(struct sigaction){.sa_handler = SIG_DFL});
    if (sigaction(JFRC_SAMPLING_SIGNAL, NULL, &present) == 0 && level_of(&present) == level)
        sigaction(JFRC_SAMPLING_SIGNAL, &action, NULL);
}

bool jfrc_handler_restore(void)
{
    struct sigaction present;
    if (sigaction(JFRC_SAMPLING_SIGNAL, NULL, &present) != 0)
        return false;
    struct sigaction action = action_in_front_of(&present);
    if (present.sa_sigaction == action.sa_sigaction && present.sa_flags & SA_SIGINFO)
        return true;
    was_replaced = true;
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

bool jfrc_handler_was_replaced(void)
{
    return atomic_exchange(&was_replaced, false);
}

/* Before Linux 4.19, a fork starts again if a signal comes meanwhile. A large process's would never end. */
static _Atomic bool would_restart_forks;

bool jfrc_handler_install(enum jfrc_listener which, jfrc_listener_fn *listener)
{
    struct utsname system;
    would_restart_forks = uname(&system) != 0 || strverscmp(system.release, "4.19") < 0;
    listeners[which] = listener;
    return jfrc_handler_restore();
}

bool jfrc_handler_change_mask(int how)
{
    return jfrc_signal_change_mask(how, JFRC_SAMPLING_SIGNAL);
}

/* A bit for each fork of this thread's that is under way, since a signal handler may begin another. */
static _Thread_local uint64_t blocking_forks;

static void before_fork(void)
{
    blocking_forks = blocking_forks << 1 | (would_restart_forks && !jfrc_handler_change_mask(SIG_BLOCK));
}

static void after_fork(void)
{
    bool has_blocked = blocking_forks & 1;
    blocking_forks >>= 1;
    if (has_blocked)
        jfrc_handler_change_mask(SIG_UNBLOCK);
}

__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}
