#include "jfr/runtime/process.h"

#include <pthread.h>
#include <stdlib.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/crash.h"
#include "jfr/blackbox/keeper.h"
#include "jfr/constants/cache.h"
#include "jfr/recorder/recorder.h"
#include "jfr/runtime/tasks.h"
#include "os/fork.h"
#include "os/loaded_files.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/thread.h"
#include "os/time.h"

_Atomic bool jfrc_process_is_enabled, jfrc_process_is_disabled;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct jfrc_process *_Atomic the_process;
static const struct jfrc_controller *_Atomic the_controller;
static _Atomic bool is_in_excess;

static uint64_t ask_for_rotation(void)
{
    const struct jfrc_controller *controller = the_controller;
    bool is_full = controller && jfrc_recorder_should_rotate(the_process->recorder);
    if (controller && controller->bound_recordings && (atomic_exchange(&is_in_excess, false) || is_full))
        controller->bound_recordings();
    if (is_full)
        controller->on_chunk_full();
    return JFRC_NEVER;
}

static void on_chunk_full(void)
{
    if (jfrc_tasks_start(JFRC_TASK_ROTATION, ask_for_rotation))
        jfrc_tasks_wake();
}

static void on_excess(void)
{
    is_in_excess = true;
    if (the_controller)
        on_chunk_full();
}

static const struct jfrc_process *create(void)
{
    struct jfrc_process *process = calloc(1, sizeof *process);
    struct jfrc_recorder *recorder = process ? jfrc_recorder_create(on_chunk_full) : NULL;
    if (recorder) {
        struct jfrc_constants *constants = jfrc_recorder_constants(recorder);
        *process = (struct jfrc_process){recorder, jfrc_recorder_pool(recorder), constants,
                                         jfrc_cache_create(constants, 1 << 16, 1 << 21)};
        if (process->backtraces)
            return process;
    }
    jfrc_recorder_destroy(recorder);
    free(process);
    return NULL;
}

const struct jfrc_process *jfrc_process(void)
{
    jfrc_stay_loaded();
    jfrc_lock(&lock);
    if (!the_process)
        the_process = create();
    jfrc_unlock(&lock);
    return the_process;
}

const struct jfrc_process *jfrc_process_if_any(void)
{
    return the_process;
}

void jfrc_process_set_controller(const struct jfrc_controller *controller)
{
    jfrc_log_expect_unseen_locks();
    the_controller = controller;
}

const struct jfrc_controller *jfrc_process_controller(void)
{
    return the_controller;
}

bool jfrc_process_is_recording(void)
{
    const struct jfrc_process *process = the_process;
    return process && jfrc_recorder_is_recording(process->recorder);
}

enum jfrc_status jfrc_process_open_box(const struct jfrc_process *process, const char *directory,
                                       uint64_t bound_bytes)
{
    bool had_one = jfrc_box_directory() != NULL;
    enum jfrc_status status = jfrc_keeper_start(process->recorder, directory, bound_bytes, on_excess);
    if (status == JFRC_OK && !had_one)
        jfrc_cache_clear(process->backtraces); /* whose frames may have no names */
    return status;
}

void jfrc_process_dump_crash(const char *path)
{
    if (jfrc_process_is_recording())
        jfrc_crash_dump(jfrc_recorder_region(jfrc_process_if_any()->recorder), path);
}

/* First, so that the others find no process. */
JFRC_AFTER_FORK(1)
{
    jfrc_keep_reachable(the_process);
    if (the_process) {
        jfrc_recorder_abandon(the_process->recorder);
        jfrc_cache_abandon(the_process->backtraces);
    }
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    the_process = NULL;
    the_controller = NULL;
}
