#include "jfr/runtime/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/fatal_signals.h"
#include "jfr/runtime/destination.h"
#include "jfr/runtime/ending.h"
#include "jfr/runtime/forks.h"
#include "jfr/runtime/options.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/recording.h"
#include "jfr/runtime/tasks.h"
#include "jfr/runtime/threads.h"
#include "jfr/runtime/unrecorded.h"
#include "jfr/runtime/upkeep.h"
#include "jfr/trigger/triggers.h"
#include "os/cancellation.h"
#include "os/loaded_files.h"
#include "os/local_time.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/thread.h"
#include "os/time.h"

static struct jfrc_recording *const recording = &jfrc_recording;

/* Under the recording's lock. */
static bool is_retired;

static enum jfrc_status fail(enum jfrc_status status, const char *what, const char *why)
{
    jfrc_log(JFRC_LOG_ERROR, "cannot %s: %s", what, why);
    return status;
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
    jfrc_forks_warm_up();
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
    recording->is_unsaved = false;
    if (opts->path && !jfrc_destination_resolve(opts->path, recording->path, &recording->known_file))
        return jfrc_recording_fail_to_write(opts->path);
    status = jfrc_upkeep_equip(opts->blackbox);
    if (status == JFRC_OK && (opts->blackbox || opts->triggers))
        status = jfrc_triggers_set(recording->recorder, &triggers);
    if (status == JFRC_OK && jfrc_box_directory() && !schedule.shared_path) /* jfrc record has its own */
        jfrc_watch_fatal_signals();
    if (status == JFRC_OK)
        status = open_repository(opts->repository);
    recording->begin_ns = jfrc_monotonic_ns() + schedule.delay_ns;
    recording->end_ns = schedule.duration_ns ? recording->begin_ns + schedule.duration_ns : JFRC_NEVER;
    return jfrc_upkeep_launch(status, schedule.delay_ns != 0);
}

/* A signal handler or a log function would wait for its own thread. */
static bool is_reentered(void)
{
    return jfrc_thread_is_refused("cannot change the recording: ");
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

enum jfrc_status jfrc_session_stop(void)
{
    if (is_reentered())
        return JFRC_ERROR_BUSY;
    bool exists = jfrc_recording_enter() && jfrc_recording_prepare_to_write();
    enum jfrc_status status =
        jfrc_recording_leave(exists ? jfrc_recording_stop() : fail_without_recording("stop"));
    if (status == JFRC_OK)
        jfrc_recording_await_threads();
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

JFRC_AFTER_FORK(2)
{
    is_retired = false;
}
