/* The thread jfrcore-events, which samples the others and writes pending events. With neither to do, it
 * sleeps. */
#ifndef JFRC_EVENTS_WORKER_H
#define JFRC_EVENTS_WORKER_H

#include <stdbool.h>

/* Once. It runs until the VM exits. */
bool jfrc_worker_start(void);

/* Is it the calling thread? */
bool jfrc_is_worker(void);

/* These two never wait. The second lets work gather for some milliseconds. */
void jfrc_worker_wake(void);
void jfrc_worker_wake_soon(void);

/* Waits until all that is pending has been written, but not for long: a debugger may have stopped the worker.
 */
void jfrc_worker_catch_up(void);

#endif
