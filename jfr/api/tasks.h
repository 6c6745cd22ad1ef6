/* The thread jfrcore-tasks, which runs periodic events and has chunks rotated. */
#ifndef JFRC_API_TASKS_H
#define JFRC_API_TASKS_H

#include <stdbool.h>

#define JFRC_TASKS_NAME "jfrcore-tasks"

/* Repeatable. It runs until the process ends. */
bool jfrc_tasks_start(void);

/* These two are signal-safe, and do not wait. */
void jfrc_tasks_wake(void);
void jfrc_tasks_end_session(void);

void jfrc_tasks_after_fork(void);

#endif
