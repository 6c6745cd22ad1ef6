/*
 * When two signals end a system call together, the first one's handler decides whether it starts again. A
 * sample is for one thread, and so comes before a signal for the process.
 */
#ifndef JFRC_OS_RESTARTS_H
#define JFRC_OS_RESTARTS_H

#include <ucontext.h>

/* For our handler: makes the call fail with EINTR, if the next signal's handler would have. Signal-safe. */
void jfrc_leave_restart_to_next_signal(ucontext_t *context);

#endif
