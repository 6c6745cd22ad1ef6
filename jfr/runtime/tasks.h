/* The thread jfrcore-tasks. It does what may wait for the runtime, so that the flusher never does. */
#ifndef JFRC_RUNTIME_TASKS_H
#define JFRC_RUNTIME_TASKS_H

#include <stdbool.h>
#include <stdint.h>

#define JFRC_TASKS_NAME "jfrcore-tasks"

/* In the order in which they run. */
enum jfrc_task {
    JFRC_TASK_ROTATION, /* asks the controller for one */
    JFRC_TASK_SESSION,
    JFRC_TASK_WATCH,
    JFRC_TASK_COUNT,
};

/* Runs whenever the thread wakes. Returns when it next wants to, on the monotonic clock, or JFRC_NEVER. */
typedef uint64_t jfrc_task_fn(void);

/* Adds the task for good, and starts the thread if need be. Repeatable. */
bool jfrc_tasks_start(enum jfrc_task which, jfrc_task_fn *task);

/* Likewise for a task that ends the process, within a second, once only our threads are left of it. */
bool jfrc_tasks_watch_application(void);

/* From now on the next does nothing. */
void jfrc_tasks_keep(void);

/* Lets the thread end. Only when we have no other, for then nobody need watch. */
void jfrc_tasks_stop(void);
bool jfrc_tasks_are_wanted(void);

/* Signal-safe. */
void jfrc_tasks_wake(void);

/* On the calling thread. Signal-safe. */
bool jfrc_tasks_run_here(void);

#endif
