/* Small matters of signals. Inline, since the preloaded library needs some. */
#ifndef JFRC_OS_SIGNALS_H
#define JFRC_OS_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

static inline sigset_t jfrc_signal_set_of(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* Blocks or unblocks it in the calling thread. Returns whether it was blocked before. */
static inline bool jfrc_signal_change_mask(int how, int number)
{
    sigset_t set = jfrc_signal_set_of(number), before;
    return pthread_sigmask(how, &set, &before) == 0 && sigismember(&before, number) == 1;
}

static inline bool jfrc_signal_is_of_a_crash(int number)
{
    return number == SIGABRT || number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
}

/*
 * The kernel puts a handler's second and third arguments side by side. A program that has the handler from
 * signal() calls it with one, and the others are anything.
 */
static inline bool jfrc_signal_may_have_made(const siginfo_t *info, const void *context)
{
    const uintptr_t beside_bytes = 1024, distance = (uintptr_t)context - (uintptr_t)info;
    return distance != 0 && distance + beside_bytes <= 2 * beside_bytes;
}

#endif
