/* Tells a box which signal has ended a process that has no handlers of its own. */
#ifndef JFRC_BLACKBOX_FATAL_SIGNALS_H
#define JFRC_BLACKBOX_FATAL_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* Takes the signals of faults and of abort() that nobody has taken. The process still dies of them. */
void jfrc_watch_fatal_signals(void);

/*
 * A handler's second argument, or NULL if it has none: a program that got it from signal() calls it, or puts
 * it back, as a handler of one. Signal-safe, but it changes errno.
 */
const siginfo_t *jfrc_signal_details(int number, const siginfo_t *info);

/* Would the kernel have dropped it but for our handler? It does so for pid 1. Takes what that gave. */
bool jfrc_signal_is_harmless(const siginfo_t *details);

/* For a handler that has raised it again: a return into sigsuspend() or ppoll() would block it. */
void jfrc_signal_keep_open(int number, const siginfo_t *details, ucontext_t *context);

#endif
