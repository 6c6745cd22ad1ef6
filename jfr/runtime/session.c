#include "jfr/runtime/session.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/recorder/chunk_file.h"
#include "jfr/recorder/recorder.h"
#include "jfr/runtime/repository.h"
#include "jfr/runtime/tasks.h"
#include "jfr/runtime/threads.h"
#include "jfr/runtime/types.h"
#include "os/file.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    FLUSH_MS = 1000,
    CRASH_WAIT_MS = 5000,
    CHUNKS_PER_LIMIT = 4, /* limits delete whole chunks, so chunks must be well under them */
    LEAST_CHUNK_BYTES = 64 << 10,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t exit_once = PTHREAD_ONCE_INIT;
static bool is_retired;
static _Atomic bool must_end; /* says a thread that cannot end it itself */
/* By whoever is first: a stop that deletes the chunks, or a crash dump that reads them. */
static _Atomic bool are_chunks_claimed;

/* Written under the lock. A crash handler reads the paths without it, which is why they are arrays. */
static struct session {
    _Atomic bool exists;
    struct jfrc_recorder *recorder;
    struct jfrc_repository repository;
    bool in_memory;
    uint64_t max_bytes, max_age_ns;
    uint64_t begin_ns, end_ns; /* monotonic; JFRC_NEVER once it has begun, and if it has no end */
    uint64_t rotated_ns, flushed_ns;
    char path[PATH_MAX];
    char chunk_path[PATH_MAX];
    char crash_path[32]; /* for one without a path, if its repository will not do */
} session;

static enum jfrc_status fail(enum jfrc_status status, const char *what, const char *why)
{
    jfrc_log(JFRC_LOG_ERROR, "cannot %s: %s", what, why);
    return status;
}

static enum jfrc_status fail_to_write(const char *path)
{
    jfrc_log(JFRC_LOG_ERROR, "cannot write %s: %s", path, strerror(errno));
    return JFRC_ERROR_IO;
}

/* Finishes the open chunk, and writes to a new one or to memory. */
static bool switch_output(bool to_chunk)
{
    struct jfrc_stored_chunk *next = to_chunk ? jfrc_repository_prepare(&session.repository) : NULL;
    if (to_chunk && !next)
        return false;
    jfrc_recorder_set_output(session.recorder, jfrc_stored_chunk_path(next));
    jfrc_repository_advance(&session.repository, next);
    snprintf(session.chunk_path, sizeof session.chunk_path, "%s",
             next && !session.in_memory ? jfrc_stored_chunk_path(next) : "");
    session.flushed_ns = session.rotated_ns = jfrc_monotonic_ns();
    return true;
}

/* After this, all that was committed before is in finished chunks. */
static enum jfrc_status rotate(void)
{
    if (!switch_output(true))
        return fail_to_write("a new chunk");
    if (session.in_memory)
        switch_output(false);
    jfrc_repository_trim(&session.repository, session.max_bytes, session.max_age_ns);
    return JFRC_OK;
}

static enum jfrc_status begin(void)
{
    session.begin_ns = JFRC_NEVER;
    are_chunks_claimed = false;
    if (!switch_output(!session.in_memory))
        return fail_to_write("a new chunk");
    jfrc_types_offer_metadata();
    enum jfrc_status status = jfrc_recorder_begin(session.recorder);
    jfrc_types_set_recording(status == JFRC_OK);
    return status;
}

static void discard(bool keeps_files)
{
    jfrc_types_set_recording(false);
    jfrc_recorder_end(session.recorder);
    jfrc_recorder_set_output(session.recorder, NULL);
    if (keeps_files && session.repository.directory[0])
        jfrc_log(JFRC_LOG_WARNING, "the recording is in %s", session.repository.directory);
    jfrc_repository_close(&session.repository, keeps_files);
    session.path[0] = session.chunk_path[0] = '\0';
    session.exists = false;
    jfrc_log_deliver();
}

static enum jfrc_status dump(const char *path)
{
    if (session.begin_ns != JFRC_NEVER)
        return fail(JFRC_ERROR_STATE, "write the recording", "its delay has not passed");
    enum jfrc_status status = rotate();
    bool was_writing = jfrc_begin_writing();
    if (status == JFRC_OK && !jfrc_repository_copy(&session.repository, path))
        status = fail_to_write(path);
    jfrc_end_writing(was_writing);
    return status;
}

/* It goes on recording until the file is safe. Whatever is committed meanwhile came after the stop. */
static enum jfrc_status stop(void)
{
    enum jfrc_status status = session.path[0] ? dump(session.path) : JFRC_OK;
    session.path[0] = '\0';
    session.end_ns = JFRC_NEVER;
    if (status == JFRC_OK)
        discard(atomic_exchange(&are_chunks_claimed, true));
    return status;
}

static void on_exit_of_process(void)
{
    /* exit() may come from a signal handler that has interrupted us. */
    if (jfrc_this_thread.is_busy || jfrc_holds_a_lock())
        jfrc_session_end_safely();
    else
        jfrc_session_end(JFRC_ENDING_EXIT);
}

static void watch_exit(void)
{
    atexit(on_exit_of_process);
}

/* Counts as being in the middle of something, like a commit, for signal handlers. */
static bool enter(void)
{
    jfrc_lock(&lock);
    return session.exists;
}

static enum jfrc_status leave(enum jfrc_status status)
{
    jfrc_unlock(&lock);
    return status;
}

/* Absolute, since the application may change its directory. */
static bool set_path(const char *path)
{
    char directory[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(directory, sizeof directory))
        return false;
    errno = ENAMETOOLONG;
    return snprintf(session.path, sizeof session.path, "%s%s%s", directory, directory[0] ? "/" : "", path) <
               (int)sizeof session.path &&
           jfrc_repository_can_copy_to(session.path);
}

static void set_limits(const struct jfrc_recording_opts *opts)
{
    uint64_t chunk_bytes =
        opts->chunk_bytes ? opts->chunk_bytes : jfrc_recorder_initial_size(JFRC_SIZE_CHUNK_BYTES);
    uint64_t share = opts->max_size_bytes / CHUNKS_PER_LIMIT;
    if (!opts->chunk_bytes && opts->max_size_bytes && share < chunk_bytes)
        chunk_bytes = share > LEAST_CHUNK_BYTES ? share : LEAST_CHUNK_BYTES;
    uint64_t memory_bytes =
        opts->memory_bytes ? opts->memory_bytes : jfrc_recorder_initial_size(JFRC_SIZE_MEMORY_BYTES);
    jfrc_recorder_set_size(session.recorder, JFRC_SIZE_CHUNK_BYTES, chunk_bytes);
    jfrc_recorder_set_size(session.recorder, JFRC_SIZE_MEMORY_BYTES, memory_bytes);

    jfrc_pool_set_blocking(jfrc_recorder_pool(session.recorder), opts->overflow_blocks);

    session.in_memory = opts->in_memory;
    session.max_bytes = opts->max_size_bytes;
    if (session.in_memory && (!session.max_bytes || session.max_bytes > memory_bytes))
        session.max_bytes = memory_bytes; /* of what earlier dumps took out of the pool */
    session.max_age_ns =
        opts->max_age_ms < UINT64_MAX / JFRC_NS_PER_MS ? opts->max_age_ms * JFRC_NS_PER_MS : 0;
}

static uint64_t sooner(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t tick(uint64_t now_ns)
{
    if (now_ns >= session.begin_ns && begin() != JFRC_OK)
        discard(false);
    else if (now_ns >= session.end_ns)
        stop();
    if (!session.exists || session.begin_ns != JFRC_NEVER)
        return session.exists ? session.begin_ns : JFRC_NEVER;

    uint64_t period_ns = FLUSH_MS * JFRC_NS_PER_MS;
    bool is_old = session.max_age_ns && now_ns > session.rotated_ns + session.max_age_ns / CHUNKS_PER_LIMIT;
    if (jfrc_recorder_should_rotate(session.recorder) || is_old) {
        rotate();
    } else if (now_ns >= session.flushed_ns + period_ns) {
        jfrc_recorder_flush(session.recorder);
        session.flushed_ns = now_ns;
    }
    return sooner(session.end_ns,
                  (session.flushed_ns > now_ns - period_ns ? session.flushed_ns : now_ns) + period_ns);
}

/* Flushes, rotates, trims, and keeps the schedule. */
static uint64_t run_task(void)
{
    if (atomic_exchange(&must_end, false))
        jfrc_session_end(JFRC_ENDING_CRASH);
    uint64_t next_ns = enter() ? tick(jfrc_monotonic_ns()) : JFRC_NEVER;
    leave(JFRC_OK);
    return next_ns;
}

static enum jfrc_status create(const struct jfrc_recording_opts *opts, struct jfrc_schedule schedule)
{
    const struct jfrc_process *process = jfrc_process();
    if (!process || !jfrc_tasks_start(JFRC_TASK_SESSION, run_task))
        return fail(JFRC_ERROR_MEMORY, "start a recording", "out of memory or threads");
    session.recorder = process->recorder;
    session.path[0] = '\0';
    snprintf(session.crash_path, sizeof session.crash_path, "jfrcore-%d.jfr", (int)getpid());
    set_limits(opts);
    if (opts->path && !set_path(opts->path))
        return fail_to_write(opts->path);
    enum jfrc_status status = opts->blackbox ? jfrc_process_open_box(process, opts->blackbox) : JFRC_OK;
    if (status != JFRC_OK)
        return status;
    const char *parent = opts->repository ? opts->repository : secure_getenv("TMPDIR");
    parent = parent && parent[0] ? parent : P_tmpdir;
    if (session.in_memory) /* what dumps take out of the pool must outlive the process too */
        parent = jfrc_box_directory();
    if (parent && !jfrc_repository_open(&session.repository, parent))
        return fail_to_write(parent);

    pthread_once(&exit_once, watch_exit);
    session.begin_ns = jfrc_monotonic_ns() + schedule.delay_ns;
    session.end_ns = schedule.duration_ns ? session.begin_ns + schedule.duration_ns : JFRC_NEVER;
    jfrc_process_is_enabled = session.exists = true;
    status = schedule.delay_ns ? JFRC_OK : begin();
    if (status != JFRC_OK)
        discard(false);
    jfrc_tasks_wake();
    return status;
}

enum jfrc_status jfrc_session_start(const struct jfrc_recording_opts *opts, struct jfrc_schedule schedule)
{
    const char *obstacle = enter() ? "one is running" : NULL;
    if (is_retired)
        obstacle = "the JVM is in charge of recordings, and its own get the events";
    if (jfrc_process_is_disabled)
        obstacle = "the recorder is switched off";
    return leave(obstacle ? fail(JFRC_ERROR_STATE, "start a recording", obstacle) : create(opts, schedule));
}

static enum jfrc_status fail_without_recording(const char *what)
{
    return fail(JFRC_ERROR_STATE, what, "jfrc_start() has no recording running");
}

enum jfrc_status jfrc_session_rotate(void)
{
    return leave(enter() && session.begin_ns == JFRC_NEVER ? rotate() : fail_without_recording("rotate"));
}

enum jfrc_status jfrc_session_dump(const char *path)
{
    if (!path)
        return fail(JFRC_ERROR_ARGUMENT, "dump", "the path is NULL");
    return leave(enter() ? dump(path) : fail_without_recording("dump"));
}

enum jfrc_status jfrc_session_stop(void)
{
    return leave(enter() ? stop() : fail_without_recording("stop"));
}

void jfrc_session_end(enum jfrc_ending ending)
{
    if (enter()) {
        if (ending == JFRC_ENDING_CRASH && session.in_memory && !session.path[0])
            memcpy(session.path, session.crash_path, sizeof session.crash_path);
        bool keeps_chunks = ending == JFRC_ENDING_HALT || (ending == JFRC_ENDING_CRASH && !session.path[0]);
        if (session.begin_ns != JFRC_NEVER) {
            discard(false);
        } else if (!keeps_chunks && stop() == JFRC_OK) {
            jfrc_box_keep_at_exit(false); /* even if another thread starts a recording meanwhile */
        } else {
            if (session.in_memory && jfrc_box_directory())
                rotate();
            jfrc_box_keep_at_exit(true);
            discard(true);
        }
    }
    leave(JFRC_OK);
}

void jfrc_session_end_safely(void)
{
    if (!session.exists)
        return;
    int saved_errno = errno;
    must_end = true;
    jfrc_tasks_wake();
    uint64_t deadline_ns = jfrc_monotonic_ns() + CRASH_WAIT_MS * JFRC_NS_PER_MS;
    while (session.exists && jfrc_monotonic_ns() < deadline_ns)
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
    if (session.exists && !atomic_exchange(&are_chunks_claimed, true))
        jfrc_process_dump_crash(session.path[0] ? session.path : session.crash_path);
    if (session.exists && session.chunk_path[0])
        jfrc_chunk_file_cut_off(session.chunk_path);
    errno = saved_errno;
}

static void report_line(int fd, const char *what, const char *path)
{
    struct iovec parts[] = {{(void *)(uintptr_t)what, strlen(what)},
                            {(void *)(uintptr_t)path, strnlen(path, PATH_MAX)},
                            {(void *)(uintptr_t) "\n", 1}};
    (void)!writev(fd, parts, 3);
}

void jfrc_session_report(int fd)
{
    int saved_errno = errno;
    if (session.exists && session.path[0])
        report_line(fd, "# The flight recording is written to ", session.path);
    if (session.exists && !session.in_memory)
        report_line(fd, "# The flight recording's chunks are in ", session.repository.directory);
    else if (session.exists && !session.path[0])
        report_line(fd, "# The flight recording is written to ", "jfrcore-PID.jfr in the working directory");
    errno = saved_errno;
}

bool jfrc_session_retire(void)
{
    bool retired = is_retired = !enter();
    leave(JFRC_OK);
    return retired;
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_retired = must_end = false;
    session.exists = false;
    session.repository = (struct jfrc_repository){0};
}
