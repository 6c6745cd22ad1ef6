/*
 * exit() comes to us twice. Our atexit() function writes the file, since a later one may never return. The
 * recording goes on, and our destructor, which runs after the application's, appends what those committed.
 *
 * Nothing tells whether exit() comes from a signal handler that has interrupted malloc(). So the exiting
 * thread leaves the work to jfrcore-tasks, and if that gets stuck, writes the file without heap or locks.
 */
#include "jfr/runtime/ending.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/crash.h"
#include "jfr/recorder/chunk_file.h"
#include "jfr/runtime/destination.h"
#include "jfr/runtime/periodic.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/recording.h"
#include "jfr/runtime/tasks.h"
#include "jfr/runtime/threads.h"
#include "os/cancellation.h"
#include "os/file.h"
#include "os/fork.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    HELP_WAIT_MS = 5000,
    LONE_WRITER_WAIT_MS = 30000,
};

static struct jfrc_recording *const recording = &jfrc_recording;

/* What threads that cannot end the recording themselves ask for. One may crash while another exits. */
enum request {
    END_FOR_CRASH,
    WRITE_FOR_EXIT,
    END_FOR_EXIT,
    REQUEST_COUNT
};
static _Atomic bool is_asked[REQUEST_COUNT], is_served[REQUEST_COUNT];

/* The process that began the last recording. A child may end before our fork handlers have forgotten it. */
static _Atomic pid_t owner;

bool jfrc_ending_is_ours(void)
{
    return jfrc_is_this_process(owner);
}

/* Needs the lock. */
static void keep_what_there_is(void)
{
    if (recording->in_memory && jfrc_box_directory())
        jfrc_recording_rotate();
    jfrc_box_keep_at_exit(true);
    jfrc_recording_discard(true);
}

void jfrc_ending_run(enum jfrc_ending ending)
{
    jfrc_recording_enter();
    if (ending != JFRC_ENDING_CRASH)
        jfrc_recording_await_dumps(true);
    if (recording->exists) {
        if (ending == JFRC_ENDING_CRASH && recording->in_memory && !recording->path[0])
            memcpy(recording->path, recording->crash_path, sizeof recording->crash_path);
        bool keeps_chunks = ending == JFRC_ENDING_HALT || recording->is_unsaved ||
                            (ending == JFRC_ENDING_CRASH && !recording->path[0]);
        if (recording->begin_ns != JFRC_NEVER)
            jfrc_recording_discard(false);
        else if (!keeps_chunks && jfrc_recording_stop() == JFRC_OK)
            jfrc_box_keep_at_exit(false); /* even if another thread starts a recording meanwhile */
        else
            keep_what_there_is();
    }
    jfrc_recording_leave(JFRC_OK);
}

void (*_Atomic jfrc_ending_first_step)(void);

/* The application's globals are destroyed next, so its log function is not called after this. */
static void write_for_exit(void)
{
    if (jfrc_ending_first_step)
        jfrc_ending_first_step();
    if (recording->exists) { /* else this may be the exiting thread, which must not wait for the lock */
        if (jfrc_recording_enter() && jfrc_recording_prepare_to_write() &&
            recording->begin_ns == JFRC_NEVER && !jfrc_destination_is_stream(recording->path) &&
            !jfrc_leads_to_descriptor(recording->path) && jfrc_recording_write() != JFRC_OK)
            keep_what_there_is();
        recording->is_file_handed_over = recording->written_count > 0;
        jfrc_recording_leave(JFRC_OK);
    }
    jfrc_log_end();
}

static void carry_out(enum request what)
{
    if (what == WRITE_FOR_EXIT)
        write_for_exit();
    else
        jfrc_ending_run(what == END_FOR_CRASH ? JFRC_ENDING_CRASH : JFRC_ENDING_EXIT);
}

void jfrc_ending_serve(void)
{
    for (enum request what = 0; what < REQUEST_COUNT; what++) {
        if (atomic_exchange(&is_asked[what], false)) {
            carry_out(what);
            is_served[what] = true;
        }
    }
}

/* True once it is done. Nobody can help a thread that holds a lock. Only exit waits for the disk.
 * Signal-safe. */
static bool ask_for_help(enum request what)
{
    if (!recording->exists || jfrc_holds_a_lock() || jfrc_tasks_run_here())
        return false;
    is_served[what] = false;
    is_asked[what] = true;
    jfrc_tasks_wake();
    for (uint64_t left_ns = HELP_WAIT_MS * JFRC_NS_PER_MS; !is_served[what] && left_ns > 0;) {
        if (!recording->exists && atomic_exchange(&is_asked[what], false))
            return false; /* somebody has stopped it, and the helper may be gone */
        jfrc_recording_nap(&left_ns, what != END_FOR_CRASH);
    }
    return is_served[what];
}

void jfrc_ending_tell_of_missing_chunks(const char *path)
{
    if (jfrc_repository_has_chunks_elsewhere(&recording->repository))
        jfrc_log_last_words("being in memory or another user's, earlier events may be missing from ", path);
}

/* It must not replace one that has the others too, nor under `jfrc record` that of a JVM. Signal-safe. */
static bool would_shrink_file(void)
{
    bool lacks_chunks = jfrc_repository_has_chunks_elsewhere(&recording->repository);
    bool is_changed = jfrc_destination_was_written(recording->path, &recording->known_file);
    if (recording->written_count > 0)
        return recording->path[0] && (lacks_chunks || is_changed);
    return recording->shared_path ? recording->shared_path->is_taken(recording->path)
                                  : lacks_chunks && is_changed;
}

static _Atomic pthread_t lone_writer; /* of a file without locks */
static _Atomic bool was_dumped;       /* after a crash. That may fail, so the chunks stay */

/* The caller is about to end the process, so it first waits for another that writes. Signal-safe. */
static void become_lone_writer(void)
{
    for (uint64_t left_ns = LONE_WRITER_WAIT_MS * JFRC_NS_PER_MS;
         !atomic_compare_exchange_strong(&lone_writer, &(pthread_t){0}, pthread_self()) &&
         !pthread_equal(lone_writer, pthread_self()) && left_ns > 0;)
        jfrc_recording_nap(&left_ns, false);
}

void jfrc_ending_after_crash(void)
{
    if (!jfrc_ending_is_ours())
        return;
    int saved_errno = errno;
    bool was_helped = ask_for_help(END_FOR_CRASH);
    become_lone_writer();
    if (!was_helped && recording->exists && !atomic_exchange(&recording->are_chunks_claimed, true)) {
        const char *path = recording->path[0] ? recording->path : recording->crash_path;
        was_dumped = true;
        if (would_shrink_file()) {
            jfrc_log_last_words("the process ends abruptly, and cannot add the last events to ", path);
            path = recording->crash_path;
        }
        jfrc_process_dump_crash(path);
        jfrc_ending_tell_of_missing_chunks(path);
    }
    /* A box no longer has the events that were written since the last flush. */
    if (recording->exists && recording->chunk_path[0] && !jfrc_box_directory())
        jfrc_chunk_file_cut_off(recording->chunk_path);
    lone_writer = 0;
    errno = saved_errno;
}

static _Atomic enum {
    IN_ORDER,
    WRITTEN_WITHOUT_LOCKS,
    NOT_WRITTEN
} way_out;
static _Atomic bool is_file_owed; /* by an exit() that has claimed the chunks, and may fail or be cut short */

static void write_without_locks(void)
{
    become_lone_writer();
    /* Whoever else has claimed the chunks has written the file. */
    if (!atomic_exchange(&recording->are_chunks_claimed, true))
        is_file_owed = true;
    bool is_needed = is_file_owed && recording->path[0] && recording->begin_ns == JFRC_NEVER;
    bool would_shrink = would_shrink_file();
    bool is_safe =
        !is_needed || (!would_shrink &&
                       jfrc_crash_write_quietly(jfrc_recorder_region(recording->recorder), recording->path));
    is_file_owed = !is_safe;
    if (!is_safe)
        jfrc_log_last_words(would_shrink
                                ? "exit() has interrupted jfrcore, which cannot add the last events to "
                                : "exit() has interrupted jfrcore, which cannot write ",
                            recording->path);
    else if (is_needed)
        jfrc_ending_tell_of_missing_chunks(recording->path);
    jfrc_box_keep_at_exit(!is_safe || recording->is_unsaved);
    way_out = is_safe ? WRITTEN_WITHOUT_LOCKS : NOT_WRITTEN;
    lone_writer = 0;
}

/* exit() may also come from the application's periodic or log function, or from jfrcore-tasks itself. */
static void take_step(enum request what)
{
    if (way_out != IN_ORDER)
        return;
    jfrc_recording_abandon_dump();
    if (!jfrc_thread_is_ours() && ask_for_help(what))
        return;
    if (recording->exists && (!jfrc_thread_is_ours() || jfrc_holds_a_lock()))
        write_without_locks();
    else if (!jfrc_holds_a_lock() && (recording->exists || what == WRITE_FOR_EXIT))
        carry_out(what);
}

static void begin_exit(void)
{
    jfrc_periodic_end();
    if (jfrc_ending_is_ours())
        take_step(WRITE_FOR_EXIT);
    else if (!jfrc_holds_a_lock() && !jfrc_threads_are_inherited())
        jfrc_log_end();
}

/* Of the destructors in our own file, only the black box's comes later. */
__attribute__((destructor(102))) static void finish_exit(void)
{
    if (!jfrc_ending_is_ours())
        return;
    if (recording->exists || recording->dump_count > 0)
        take_step(END_FOR_EXIT);
    /* A dump may outlast its recording. */
    for (uint64_t left_ns = HELP_WAIT_MS * JFRC_NS_PER_MS;
         recording->dump_count > 0 && way_out == IN_ORDER && !jfrc_holds_a_lock() && left_ns > 0;)
        jfrc_recording_nap(&left_ns, true);
    if (way_out == WRITTEN_WITHOUT_LOCKS && !was_dumped && !recording->is_unsaved)
        jfrc_repository_remove_files(&recording->repository);
}

void jfrc_ending_watch_exit(void)
{
    static _Atomic bool is_watched;
    owner = getpid();
    if (!is_watched)
        jfrc_at_exit(begin_exit);
    is_watched = true; /* a child that is forked just before adds it again, which does no harm */
}

static void report_line(int fd, const char *what, const char *path)
{
    struct iovec parts[] = {{(void *)(uintptr_t)what, strlen(what)},
                            {(void *)(uintptr_t)path, strnlen(path, PATH_MAX)},
                            {(void *)(uintptr_t) "\n", 1}};
    (void)!writev(fd, parts, 3);
}

void jfrc_ending_report(int fd)
{
    if (!recording->exists)
        return;
    int saved_errno = errno, cancellation = jfrc_cancellation_off();
    unsigned held_signals = jfrc_begin_writing();
    if (recording->path[0])
        report_line(fd, "# The flight recording is written to ", recording->path);
    if (!recording->in_memory)
        report_line(fd, "# The flight recording's chunks are in ", recording->repository.directory);
    else if (!recording->path[0])
        report_line(fd, "# The flight recording is written to ", "jfrcore-PID.jfr in the working directory");
    jfrc_end_writing(held_signals);
    jfrc_cancellation_restore(cancellation);
    errno = saved_errno;
}

JFRC_AFTER_FORK(2)
{
    recording->dump_count = 0;
    recording->waiter_count = 0;
    for (enum request what = 0; what < REQUEST_COUNT; what++)
        is_asked[what] = false;
    way_out = IN_ORDER;
    was_dumped = is_file_owed = false;
    lone_writer = 0;
}
