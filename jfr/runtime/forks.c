#include "jfr/runtime/forks.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/keeper.h"
#include "jfr/runtime/ending.h"
#include "jfr/runtime/periodic.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/recording.h"
#include "jfr/runtime/threads.h"
#include "jfr/runtime/unrecorded.h"
#include "jfr/runtime/upkeep.h"
#include "jfr/trigger/triggers.h"
#include "os/cancellation.h"
#include "os/fork.h"
#include "os/loaded_files.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/signals.h"
#include "os/thread.h"
#include "os/time.h"

static struct jfrc_recording *const recording = &jfrc_recording;

/* `daemon` may be the program's own function, or its stub for a pointer to the C library's. */
static _Atomic uintptr_t libcs_daemon;
static _Atomic bool bears_no_thread;

/*
 * Forking is the first thing that it does. The walk grows a frame at a time, and stops at the caller of
 * fork(): beyond that, a crash handler's or a coroutine's stack may have an address at which the unwinder
 * faults.
 */
static bool is_called_by_daemon(const void *handlers_caller)
{
    enum {
        MAX_FRAMES = 8,
        FRAMES_TO_CALLER = 2, /* from the C library's loop over the handlers, through fork() */
        FIRST_BYTES = 96
    };
    void *frames[MAX_FRAMES];
    for (int i = 0, last = MAX_FRAMES - 1; i <= last && backtrace(frames, i + 1) > i; i++) {
        if ((uintptr_t)frames[i] - libcs_daemon < FIRST_BYTES)
            return true;
        if (frames[i] == handlers_caller && i + FRAMES_TO_CALLER < last)
            last = i + FRAMES_TO_CALLER;
    }
    return false;
}

void jfrc_forks_warm_up(void)
{
    if (libcs_daemon)
        return;
    jfrc_load_unwinder();
    bears_no_thread = dlsym(RTLD_DEFAULT, "__tsan_init") || dlsym(RTLD_DEFAULT, "__lsan_init");
    dlerror();
    void *found = jfrc_find_in_libc("daemon");
    libcs_daemon = found ? (uintptr_t)found : (uintptr_t)daemon;
}

bool jfrc_forks_bear_no_thread(void)
{
    return bears_no_thread;
}

/*
 * The parent of daemon() is about to _exit(), so there the recording moves to the child. All that is
 * committed goes into finished chunks first, and the child takes those over.
 */
static _Thread_local bool is_handing_over, was_prepared;
static char parents_box[PATH_MAX];
static int errno_before_fork;

/*
 * The parent's end may hang its terminal up, before the child has got as far as setsid(). Since we hold the
 * child up, it must not die of that.
 */
static _Thread_local bool blocks_hang_up;

static void block_hang_up(void)
{
    blocks_hang_up = !jfrc_signal_change_mask(SIG_BLOCK, SIGHUP);
}

static void unblock_hang_up(void)
{
    if (blocks_hang_up)
        jfrc_signal_change_mask(SIG_UNBLOCK, SIGHUP);
    blocks_hang_up = false;
}

static void drop_hang_up(void)
{
    if (!blocks_hang_up)
        return;
    int saved_errno = errno, cancellation = jfrc_cancellation_off();
    sigset_t signals = jfrc_signal_set_of(SIGHUP);
    sigtimedwait(&signals, NULL, &(struct timespec){0});
    unblock_hang_up();
    jfrc_cancellation_restore(cancellation);
    errno = saved_errno;
}

static void forget_recording(void)
{
    jfrc_keep_reachable(recording->repository.finished);
    jfrc_keep_reachable(recording->repository.open);
    recording->exists = recording->is_file_handed_over = false;
    recording->written_count = 0;
    recording->chunk_path[0] = '\0';
    recording->repository = (struct jfrc_repository){0};
}

static void stop_instead(void)
{
    jfrc_log(JFRC_LOG_WARNING, "under this sanitizer, the recording ends at daemon()");
    if (jfrc_ending_first_step)
        jfrc_ending_first_step();
    jfrc_ending_run(JFRC_ENDING_EXIT);
    jfrc_box_end(0, recording->exists);
    jfrc_recording_await_threads(); /* one that is ending holds a lock of the sanitizer's */
}

static void before_fork(void)
{
    bool is_daemon = recording->exists && jfrc_ending_is_ours() && !jfrc_holds_a_lock() &&
                     is_called_by_daemon(__builtin_return_address(0));
    is_handing_over = is_daemon && !bears_no_thread;
    if (is_daemon && bears_no_thread)
        stop_instead();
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
    block_hang_up();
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
    unblock_hang_up();
    errno = cause ? cause : errno_before_fork;
}

static void take_over(void)
{
    char directory[PATH_MAX];
    if (parents_box[0])
        snprintf(directory, sizeof directory, "%.*s", (int)(strrchr(parents_box, '/') + 1 - parents_box),
                 parents_box);
    recording->exists = false;
    jfrc_periodic_await_detaching();
    const struct jfrc_process *process = jfrc_process();
    if (process)
        jfrc_recorder_inherit_buffer_sizes(process->recorder, recording->recorder);
    enum jfrc_status status = jfrc_upkeep_equip(parents_box[0] ? directory : NULL);
    if (status == JFRC_OK && parents_box[0]) {
        jfrc_box_add_repository(recording->repository.directory);
        jfrc_box_replace(parents_box);
        jfrc_triggers_resume(recording->recorder);
    }
    if (status != JFRC_OK)
        jfrc_log(JFRC_LOG_ERROR,
                 "cannot move the recording to the child of daemon(): it ends here, and no file is written");
    if (jfrc_upkeep_launch(status, recording->begin_ns != JFRC_NEVER) != JFRC_OK)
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

/* After all that our handlers do in the child of daemon(). */
__attribute__((constructor(112))) static void watch_hang_up(void)
{
    jfrc_watch_forks(NULL, NULL, drop_hang_up);
}

JFRC_AFTER_FORK(2)
{
    recording->turnstile = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    if (is_handing_over)
        return;
    if (recording->exists)
        jfrc_unrecorded_note_fork();
    recording->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    forget_recording();
}
