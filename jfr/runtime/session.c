#include "jfr/runtime/session.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/fatal_signals.h"
#include "jfr/blackbox/keeper.h"
#include "jfr/runtime/destination.h"
#include "jfr/runtime/ending.h"
#include "jfr/runtime/options.h"
#include "jfr/runtime/recording.h"
#include "jfr/runtime/tasks.h"
#include "jfr/runtime/threads.h"
#include "jfr/runtime/unrecorded.h"
#include "jfr/trigger/triggers.h"
#include "os/cancellation.h"
#include "os/fork.h"
#include "os/loaded_files.h"
#include "os/local_time.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    FLUSH_MS = 1000,
    CHUNKS_PER_LIMIT = 4, /* limits delete whole chunks, so chunks must be well under them */
    LEAST_CHUNK_BYTES = 64 << 10,
};

static struct jfrc_recording *const recording = &jfrc_recording;

/* Under the recording's lock. */
static bool is_retired;

static enum jfrc_status fail(enum jfrc_status status, const char *what, const char *why)
{
    jfrc_log(JFRC_LOG_ERROR, "cannot %s: %s", what, why);
    return status;
}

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
    if (jfrc_recorder_should_rotate(recording->recorder) || is_old) {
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

/* `blackbox` may be NULL. */
static enum jfrc_status equip(const char *blackbox)
{
    const struct jfrc_process *process = jfrc_process();
    if (!process || !jfrc_tasks_start(JFRC_TASK_SESSION, run_task) || !jfrc_tasks_watch_application())
        return fail(JFRC_ERROR_MEMORY, "start a recording", "out of memory or threads");
    recording->recorder = process->recorder;
    snprintf(recording->crash_path, sizeof recording->crash_path, "jfrcore-%d.jfr", (int)getpid());
    set_limits();
    return blackbox ? jfrc_process_open_box(process, blackbox, recording->settings.blackbox_size_bytes)
                    : JFRC_OK;
}

static enum jfrc_status open_repository(const char *parent)
{
    /* What dumps take out of memory must outlive the process too. */
    if (recording->in_memory || (!parent && jfrc_box_directory()))
        parent = jfrc_box_repositories();
    else if (!parent || !parent[0])
        parent = jfrc_temporary_directory();
    return !parent || jfrc_repository_open(&recording->repository, parent)
               ? JFRC_OK
               : jfrc_recording_fail_to_write(parent);
}

/* Takes the status so far. */
static enum jfrc_status launch(enum jfrc_status status, bool is_delayed)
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

static enum jfrc_status read_triggers(const struct jfrc_recording_opts *opts, struct jfrc_triggers *triggers)
{
    uint64_t window_ms = opts->trigger_window_ms ? opts->trigger_window_ms : JFRC_TRIGGER_WINDOW_MS;
    triggers->window_ns = window_ms < INT64_MAX / JFRC_NS_PER_MS ? window_ms * JFRC_NS_PER_MS : INT64_MAX;
    char *list = strdup(opts->triggers ? opts->triggers : "");
    enum jfrc_status status = list ? JFRC_OK : fail(JFRC_ERROR_MEMORY, "start a recording", "out of memory");
    for (char *rest = list, *item; !status && (item = strsep(&rest, ","));) {
        item += strspn(item, " ");
        if (item[0] && !jfrc_options_add_trigger(triggers, item))
            status = JFRC_ERROR_ARGUMENT;
    }
    free(list);
    if (!status && triggers->count > 0 && !opts->blackbox && !jfrc_box_directory())
        return fail(JFRC_ERROR_ARGUMENT, "start a recording", "triggers need a black box");
    return status;
}

/* Each of these opens a file, reads the environment, or takes a lock that the application may hold. */
void jfrc_session_warm_up(void)
{
    if (jfrc_thread_is_ours())
        return;
    jfrc_stay_loaded();
    jfrc_local_time();
    jfrc_is_called_by_daemon();
    jfrc_temporary_directory();
}

static enum jfrc_status create(const struct jfrc_recording_opts *opts, struct jfrc_schedule schedule)
{
    struct jfrc_triggers triggers = {0};
    enum jfrc_status status = read_triggers(opts, &triggers);
    if (status != JFRC_OK)
        return status;
    if (schedule.companion && !schedule.companion->accepts(opts))
        return JFRC_ERROR_ARGUMENT;
    recording->settings = *opts;
    recording->companion = schedule.companion;
    recording->shared_path = schedule.shared_path;
    recording->path[0] = '\0';
    if (opts->path && !jfrc_destination_resolve(opts->path, recording->path, &recording->known_file))
        return jfrc_recording_fail_to_write(opts->path);
    status = equip(opts->blackbox);
    if (status == JFRC_OK && (opts->blackbox || opts->triggers))
        status = jfrc_triggers_set(recording->recorder, &triggers);
    if (status == JFRC_OK && jfrc_box_directory() && !schedule.shared_path) /* jfrc record has its own */
        jfrc_watch_fatal_signals();
    if (status == JFRC_OK)
        status = open_repository(opts->repository);
    recording->begin_ns = jfrc_monotonic_ns() + schedule.delay_ns;
    recording->end_ns = schedule.duration_ns ? recording->begin_ns + schedule.duration_ns : JFRC_NEVER;
    return launch(status, schedule.delay_ns != 0);
}

/* A signal handler or a log function would wait for its own thread. */
static bool is_reentered(void)
{
    return jfrc_log_if_reentered("cannot change the recording: ");
}

enum jfrc_status jfrc_session_start(const struct jfrc_recording_opts *opts, struct jfrc_schedule schedule)
{
    if (is_reentered())
        return JFRC_ERROR_BUSY;
    jfrc_session_warm_up(); /* before any lock of ours */
    const char *obstacle = jfrc_recording_enter() ? "one is running" : NULL;
    if (is_retired)
        obstacle = "the JVM is in charge of recordings, and its own get the events";
    if (jfrc_process_is_disabled)
        obstacle = "the recorder is switched off";
    return jfrc_recording_leave(obstacle ? fail(JFRC_ERROR_STATE, "start a recording", obstacle)
                                         : create(opts, schedule));
}

static enum jfrc_status fail_without_recording(const char *what)
{
    const char *why = jfrc_unrecorded_after_fork();
    return fail(JFRC_ERROR_STATE, what, why ? why : "jfrc_start() has no recording running");
}

enum jfrc_status jfrc_session_rotate(void)
{
    if (is_reentered())
        return JFRC_ERROR_BUSY;
    return jfrc_recording_leave(jfrc_recording_enter() && recording->begin_ns == JFRC_NEVER
                                    ? jfrc_recording_rotate()
                                    : fail_without_recording("rotate"));
}

enum jfrc_status jfrc_session_copy(const char *path, const struct stat *at_start)
{
    int cancellation = jfrc_cancellation_off(); /* the lock is dropped meanwhile */
    if (jfrc_recording_enter() && at_start)     /* it stands for a stop */
        jfrc_recording_await_dumps(false);
    enum jfrc_status status = jfrc_recording_leave(recording->exists ? jfrc_recording_dump(path, at_start)
                                                                     : fail_without_recording("dump"));
    jfrc_cancellation_restore(cancellation);
    return status;
}

enum jfrc_status jfrc_session_dump(const char *pattern)
{
    if (is_reentered())
        return JFRC_ERROR_BUSY;
    if (!pattern)
        return fail(JFRC_ERROR_ARGUMENT, "dump", "the path is NULL");
    char *path = jfrc_destination_expand(pattern);
    enum jfrc_status status =
        path ? jfrc_session_copy(path, NULL) : fail(JFRC_ERROR_MEMORY, "dump", "out of memory");
    free(path);
    return status;
}

/* The caller may need to be the only thread next, or be the last and so run the exit functions. */
static void await_our_threads(void)
{
    for (uint64_t left_ns = JFRC_NS_PER_SECOND; left_ns > 0 && !jfrc_thread_is_ours() && !recording->exists &&
                                                !jfrc_tasks_are_wanted() && jfrc_own_threads_linger();)
        jfrc_recording_nap(&left_ns, false);
}

enum jfrc_status jfrc_session_stop(void)
{
    if (is_reentered())
        return JFRC_ERROR_BUSY;
    bool exists = jfrc_recording_enter() && jfrc_recording_prepare_to_write();
    enum jfrc_status status =
        jfrc_recording_leave(exists ? jfrc_recording_stop() : fail_without_recording("stop"));
    if (status == JFRC_OK)
        await_our_threads();
    return status;
}

bool jfrc_session_retire(void)
{
    if (jfrc_recording_enter() && recording->shared_path) /* the program has turned out to be a JVM */
        jfrc_recording_discard(false);
    bool exists = recording->exists;
    is_retired = !exists;
    jfrc_recording_leave(JFRC_OK);
    return !exists;
}

/*
 * The parent of daemon() is about to _exit(), so there the recording moves to the child. All that is
 * committed goes into finished chunks first, and the child takes those over.
 */
static _Thread_local bool is_handing_over, was_prepared;
static char parents_box[PATH_MAX];
static int errno_before_fork;

static void forget_recording(void)
{
    recording->exists = recording->is_file_handed_over = false;
    recording->written_count = 0;
    recording->chunk_path[0] = '\0';
    recording->repository = (struct jfrc_repository){0};
}

static void before_fork(void)
{
    is_handing_over = recording->exists && !jfrc_holds_a_lock() && jfrc_is_called_by_daemon();
    if (!is_handing_over)
        return;
    was_prepared = jfrc_this_thread.is_prepared;
    if (jfrc_recording_enter() && recording->begin_ns == JFRC_NEVER) {
        if (!recording->repository.open && !jfrc_recording_switch_output(true))
            jfrc_recording_fail_to_write("the events from before daemon()");
        jfrc_triggers_settle(false);
        jfrc_recording_switch_output(false);
    }
    jfrc_repository_bequeath(&recording->repository);
    snprintf(parents_box, sizeof parents_box, "%s", jfrc_box_directory() ? jfrc_box_path() : "");
    recording->settings.blackbox_size_bytes = jfrc_keeper_bound();
    jfrc_box_lend();
    jfrc_log_pause(true);
    errno_before_fork = errno;
    errno = 0; /* nothing else tells the parent's handler whether there is a child */
}

static void after_fork_in_parent(void)
{
    if (!is_handing_over)
        return;
    int cause = errno;
    if (cause == 0) /* until the _exit(), other threads could overwrite or delete the child's chunks */
        forget_recording();
    else
        jfrc_log_pause(false);
    jfrc_repository_keep(&recording->repository, false);
    jfrc_box_end_loan();
    /* Another handler may have set errno, so the next chunk waits for that _exit() even then. */
    recording->flushed_ns = recording->rotated_ns = jfrc_monotonic_ns();
    is_handing_over = false;
    jfrc_recording_leave(JFRC_OK);
    errno = cause ? cause : errno_before_fork;
}

static void take_over(void)
{
    char directory[PATH_MAX];
    if (parents_box[0])
        snprintf(directory, sizeof directory, "%.*s", (int)(strrchr(parents_box, '/') + 1 - parents_box),
                 parents_box);
    recording->exists = false;
    enum jfrc_status status = equip(parents_box[0] ? directory : NULL);
    if (status == JFRC_OK && parents_box[0]) {
        jfrc_box_add_repository(recording->repository.directory);
        jfrc_box_replace(parents_box);
        jfrc_triggers_resume(recording->recorder);
    }
    if (status != JFRC_OK)
        fail(status, "move the recording to the child of daemon()", "it ends here, and no file is written");
    if (launch(status, recording->begin_ns != JFRC_NEVER) != JFRC_OK)
        jfrc_repository_close(&recording->repository, true);
}

static void after_fork_in_child(void)
{
    if (!is_handing_over)
        return;
    jfrc_repository_keep(&recording->repository, true);
    if (recording->exists)
        take_over();
    jfrc_box_end_loan();
    is_handing_over = false;
    jfrc_recording_leave(JFRC_OK);
    if (was_prepared && recording->exists)
        jfrc_thread_prepare();
    errno = errno_before_fork;
}

/*
 * After every JFRC_AFTER_FORK. Not at the first recording, which a fork handler may start: adding another
 * there deadlocks musl, and glibc before 2.36.
 */
__attribute__((constructor(110))) static void watch_daemon(void)
{
    jfrc_watch_forks(before_fork, after_fork_in_parent, after_fork_in_child);
}

JFRC_AFTER_FORK(2)
{
    is_retired = false;
    recording->turnstile = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (is_handing_over)
        return;
    if (recording->exists)
        jfrc_unrecorded_note_fork();
    recording->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    forget_recording();
}
