/* Calls the application's functions for its periodic events, on a second jfrcore-tasks that does nothing
 * else. */
#ifndef JFRC_RUNTIME_PERIODIC_H
#define JFRC_RUNTIME_PERIODIC_H

#include "jfr/runtime/event_type.h"

/* As jfrc_event_set_periodic(), with arguments that have been checked. False when out of memory or threads.
 */
bool jfrc_periodic_set(const struct jfrc_event_type *type, uint64_t period_ns, jfrc_periodic_fn *emit,
                       void *context);

/* The thread exists only while this allows it. A call that is running is not waited for. */
void jfrc_periodic_allow(bool allows);

/* Whether they rest although a recording runs. It waits a second at most for a running call. Signal-safe. */
void jfrc_periodic_suspend(bool suspends);

/* In the child of daemon(): no call begins before its setsid(), which follows the program's fork handlers. */
void jfrc_periodic_await_detaching(void);

/* For exit(): no call begins after this. It waits a second at most for one that is running. Signal-safe. */
void jfrc_periodic_end(void);

#endif
