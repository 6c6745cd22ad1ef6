#include "jfr/runtime/tasks.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/macros.h"
#include "os/private_file.h"
#include "os/service.h"
#include "os/system_files.h"
#include "os/thread.h"
#include "os/time.h"

static jfrc_task_fn *_Atomic tasks[JFRC_TASK_COUNT];
static _Atomic bool is_kept, is_exiting, is_forked;
static _Thread_local bool is_this_thread;

static uint64_t run_all(void)
{
    is_this_thread = true;
    uint64_t due_ns = JFRC_NEVER;
    for (size_t i = 0; i < JFRC_TASK_COUNT; i++) {
        jfrc_task_fn *task = tasks[i];
        uint64_t its_ns = task ? task() : JFRC_NEVER;
        due_ns = its_ns < due_ns ? its_ns : due_ns;
    }
    return due_ns;
}

static struct jfrc_service service = JFRC_SERVICE(JFRC_TASKS_NAME, run_all);

bool jfrc_tasks_start(enum jfrc_task which, jfrc_task_fn *task)
{
    tasks[which] = task;
    return jfrc_service_start(&service);
}

void jfrc_tasks_keep(void)
{
    is_kept = true;
}

void jfrc_tasks_stop(void)
{
    if (is_kept)
        return;
    jfrc_files_keep_nursery(false);
    jfrc_service_stop(&service);
}

bool jfrc_tasks_are_wanted(void)
{
    return jfrc_service_is_wanted(&service);
}

bool jfrc_tasks_run_here(void)
{
    return is_this_thread;
}

void jfrc_tasks_wake(void)
{
    jfrc_service_wake(&service);
}

/* A seccomp filter or the bare system call may have ended it, which would have ended the process so. */
static void follow_first_thread(void)
{
    enum {
        STATUS_FIELD = 52
    };
    char stat[2048];
    jfrc_file_read("/proc/self/stat", stat, sizeof stat);
    int status = (int)strtol(jfrc_stat_field(stat, STATUS_FIELD), NULL, 10);
    if (WIFSIGNALED(status)) {
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    if (status)
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

/*
 * Does what the application's last thread would have done, had ours not been there. It has the mask of the
 * first, which the kernel keeps. Any other signal that is pending was blocked by the rest, or came after
 * their end.
 */
static void *end_process(void *unused JFRC_UNUSED)
{
    enum {
        CANCELLING_SIGNAL = 32
    };
    follow_first_thread();
    char status[JFRC_STATUS_BYTES];
    jfrc_file_read("/proc/self/status", status, sizeof status);
    uint64_t first_mask = strtoull(jfrc_file_field(status, "SigBlk"), NULL, 16);
    /* Together, they mark the one that glibc sets for the last steps of a thread that was not born first. */
    if (is_forked && first_mask >> (CANCELLING_SIGNAL - 1) & first_mask >> (SIGSEGV - 1) & 1)
        first_mask = 0;
    sigset_t blocked, others;
    sigemptyset(&blocked);
    sigemptyset(&others);
    for (int number = 1; number <= 64; number++)
        sigaddset(first_mask >> (number - 1) & 1 ? &blocked : &others, number);
    while (sigtimedwait(&others, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    exit(EXIT_SUCCESS);
}

/* On another thread if there is one, since the application's exit functions may need this one's work. */
static uint64_t exit_if_alone(void)
{
    if (!is_exiting && jfrc_only_our_threads_remain()) {
        is_exiting = true;
        if (jfrc_start_thread(NULL, "jfrcore-exit", end_process, NULL) != 0)
            end_process(NULL);
    }
    return jfrc_monotonic_ns() + JFRC_NS_PER_SECOND;
}

bool jfrc_tasks_watch_application(void)
{
    bool is_started = jfrc_tasks_start(JFRC_TASK_WATCH, exit_if_alone);
    if (is_started)
        jfrc_files_keep_nursery(true);
    return is_started;
}

/* The tasks stay, and run again once the child starts a recording. */
JFRC_AFTER_FORK(2)
{
    is_kept = is_exiting = is_this_thread = false;
    is_forked = true;
    jfrc_service_forget(&service);
}
