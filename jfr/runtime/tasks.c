#include "jfr/runtime/tasks.h"

#include <pthread.h>
#include <semaphore.h>

#include "os/macros.h"
#include "os/thread.h"
#include "os/time.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the start */
static jfrc_task_fn *_Atomic tasks[JFRC_TASK_COUNT];
static _Atomic bool is_started;
static sem_t wake_up; /* a semaphore, because a signal handler may post to one */

static void *run(void *unused JFRC_UNUSED)
{
    for (;;) {
        uint64_t due_ns = JFRC_NEVER;
        for (size_t i = 0; i < JFRC_TASK_COUNT; i++) {
            jfrc_task_fn *task = tasks[i];
            uint64_t its_ns = task ? task() : JFRC_NEVER;
            due_ns = its_ns < due_ns ? its_ns : due_ns;
        }
        struct timespec deadline = jfrc_timespec_of(due_ns);
        sem_clockwait(&wake_up, CLOCK_MONOTONIC, &deadline);
    }
    return NULL;
}

bool jfrc_tasks_start(enum jfrc_task which, jfrc_task_fn *task)
{
    tasks[which] = task;
    pthread_t thread;
    pthread_mutex_lock(&lock);
    if (!is_started && sem_init(&wake_up, 0, 0) == 0 &&
        jfrc_start_thread(&thread, JFRC_TASKS_NAME, run, NULL) == 0) {
        pthread_detach(thread);
        is_started = true;
    }
    pthread_mutex_unlock(&lock);
    return is_started;
}

void jfrc_tasks_wake(void)
{
    if (is_started)
        sem_post(&wake_up);
}

/* The tasks stay, and run again once the child starts a recording. */
JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_started = false;
}
