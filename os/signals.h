/* What several signal handlers ask. Inline, since the preloaded library has one of them. */
#ifndef JFRC_OS_SIGNALS_H
#define JFRC_OS_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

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
