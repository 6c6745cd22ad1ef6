#include "jfr/runtime/upkeep.h"

#include <stdio.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/keeper.h"
#include "jfr/runtime/ending.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/recording.h"
#include "jfr/runtime/tasks.h"
#include "jfr/runtime/unrecorded.h"
#include "os/log.h"
#include "os/private_file.h"
#include "os/time.h"

enum {
    FLUSH_MS = 1000,
    CHUNKS_PER_LIMIT = 4, /* limits delete whole chunks, so chunks must be well under them */
    LEAST_CHUNK_BYTES = 64 << 10,
};

static struct jfrc_recording *const recording = &jfrc_recording;

static void set_limits(void)
{
    const struct jfrc_recording_opts settings = recording->settings;
    uint64_t chunk_bytes =
        settings.chunk_bytes ? settings.chunk_bytes : jfrc_recorder_initial_size(JFRC_SIZE_CHUNK_BYTES);
    uint64_t share = settings.max_size_bytes / CHUNKS_PER_LIMIT;
    if (!settings.chunk_bytes && settings.max_size_bytes && share < chunk_bytes)
        chunk_bytes = share > LEAST_CHUNK_BYTES ? share : LEAST_CHUNK_BYTES;
    uint64_t memory_bytes =
        settings.memory_bytes ? settings.memory_bytes : jfrc_recorder_initial_size(JFRC_SIZE_MEMORY_BYTES);
    jfrc_recorder_set_size(recording->recorder, JFRC_SIZE_CHUNK_BYTES, chunk_bytes);
    jfrc_recorder_set_size(recording->recorder, JFRC_SIZE_MEMORY_BYTES, memory_bytes);

    jfrc_pool_set_blocking(jfrc_recorder_pool(recording->recorder), settings.overflow_blocks);

    recording->in_memory = settings.in_memory;
    recording->max_bytes = settings.max_size_bytes;
    if (recording->in_memory && (!recording->max_bytes || recording->max_bytes > memory_bytes))
        recording->max_bytes = memory_bytes; /* of what earlier dumps took out of the pool */
    recording->max_age_ns =
        settings.max_age_ms < UINT64_MAX / JFRC_NS_PER_MS ? settings.max_age_ms * JFRC_NS_PER_MS : 0;
}

static uint64_t sooner(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* A daemon also closes all descriptors, and the new user could not open the old chunk again. */
static bool has_new_user(void)
{
    static uid_t last;
    uid_t user = geteuid();
    bool is_new = user != last && user != recording->repository.owner;
    last = user;
    return is_new && !recording->in_memory && jfrc_files_are_shared();
}

static uint64_t tick(uint64_t now_ns)
{
    if (now_ns >= recording->end_ns && !jfrc_recording_prepare_to_write())
        return JFRC_NEVER;
    if (now_ns >= recording->begin_ns && jfrc_recording_begin() != JFRC_OK)
        jfrc_recording_discard(false);
    else if (now_ns >= recording->end_ns)
        jfrc_recording_stop();
    if (!recording->exists || recording->begin_ns != JFRC_NEVER)
        return recording->exists ? recording->begin_ns : JFRC_NEVER;

    uint64_t period_ns = FLUSH_MS * JFRC_NS_PER_MS;
    bool is_old =
        recording->max_age_ns && now_ns > recording->rotated_ns + recording->max_age_ns / CHUNKS_PER_LIMIT;
    if (jfrc_recorder_should_rotate(recording->recorder) || is_old || has_new_user()) {
        jfrc_recording_rotate();
    } else if (now_ns >= recording->flushed_ns + period_ns) {
        if (!recording->in_memory && !recording->repository.open) /* daemon() has failed to fork */
            jfrc_recording_switch_output(true);
        jfrc_recorder_flush(recording->recorder);
        recording->flushed_ns = now_ns;
    }
    return sooner(recording->end_ns,
                  (recording->flushed_ns > now_ns - period_ns ? recording->flushed_ns : now_ns) + period_ns);
}

/* Flushes, rotates, trims, and keeps the schedule. */
static uint64_t run_task(void)
{
    jfrc_ending_serve();
    uint64_t next_ns = jfrc_recording_enter() ? tick(jfrc_monotonic_ns()) : JFRC_NEVER;
    jfrc_recording_leave(JFRC_OK);
    return next_ns;
}

enum jfrc_status jfrc_upkeep_equip(const char *blackbox)
{
    const struct jfrc_process *process = jfrc_process();
    if (!process || !jfrc_tasks_start(JFRC_TASK_SESSION, run_task) || !jfrc_tasks_watch_application()) {
        jfrc_log(JFRC_LOG_ERROR, "cannot start a recording: out of memory or threads");
        return JFRC_ERROR_MEMORY;
    }
    recording->recorder = process->recorder;
    snprintf(recording->crash_path, sizeof recording->crash_path, "jfrcore-%d.jfr", (int)getpid());
    set_limits();
    return blackbox ? jfrc_process_open_box(process, blackbox, recording->settings.blackbox_size_bytes)
                    : JFRC_OK;
}

enum jfrc_status jfrc_upkeep_launch(enum jfrc_status status, bool is_delayed)
{
    if (status != JFRC_OK) {
        if (!jfrc_box_directory() && !jfrc_process_controller())
            jfrc_tasks_stop();
        return status;
    }
    jfrc_ending_watch_exit();
    jfrc_unrecorded_note_recording();
    jfrc_process_is_enabled = recording->exists = true;
    status = is_delayed ? JFRC_OK : jfrc_recording_begin();
    if (status != JFRC_OK) /* the child of daemon() has its parent's chunks */
        jfrc_recording_discard(recording->repository.finished != NULL);
    jfrc_tasks_wake();
    jfrc_keeper_note_started();
    return status;
}
