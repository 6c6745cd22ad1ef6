/*
 * The one signal that interrupts threads for samples, and its handler.
 *
 * It is SIGURG, which is ignored by default: a program that resets the handler loses samples, and not its
 * life. Profilers leave it alone too. The program's own handler gets the ones that are not ours.
 */
#ifndef JFRC_SAMPLER_HANDLER_H
#define JFRC_SAMPLER_HANDLER_H

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

#define JFRC_SAMPLING_SIGNAL SIGURG

enum jfrc_listener {
    JFRC_LISTENER_QUESTIONS,
    JFRC_LISTENER_CLOCKS,
    JFRC_LISTENER_COUNT,
};

/* Runs in the handler, with the program's signals blocked. Returns whether the signal was its own. */
typedef bool jfrc_listener_fn(const siginfo_t *info, const ucontext_t *context);

/* The handler and the listener stay for good, since a signal may be on its way. */
bool jfrc_handler_install(enum jfrc_listener which, jfrc_listener_fn *listener);

/* If the program has put a handler in the place of ours, puts ours in front of it. Signal-safe. */
bool jfrc_handler_restore(void);

/* Has that been needed since the last call? A timer whose signal was ignored meanwhile may have stopped. */
bool jfrc_handler_was_replaced(void);

/* As pthread_sigmask() for that one signal. Returns whether it was blocked before. Signal-safe. */
bool jfrc_handler_change_mask(int how);

#endif
