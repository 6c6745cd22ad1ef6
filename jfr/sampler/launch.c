#include "jfr/sampler/launch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/crash.h"
#include "jfr/runtime/destination.h"
#include "jfr/runtime/ending.h"
#include "jfr/runtime/exec.h"
#include "jfr/runtime/forks.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/session.h"
#include "jfr/runtime/types.h"
#include "jfr/runtime/unrecorded.h"
#include "jfr/sampler/handler.h"
#include "jfr/sampler/native.h"
#include "os/cancellation.h"
#include "os/clock.h"
#include "os/fork.h"
#include "os/identity.h"
#include "os/loaded_files.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/service.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    FORK_DELAY_MS = 10,  /* most children have called exec() by then */
    IDLE_DELAY_MS = 50,  /* for children that get no file unless they are busy, as a script has many */
    FORK_SHADOW_MS = 10, /* in which the parent of daemon() ends, without a word to us */
    MAX_PUTTING_OFF_MS = 50,
    BUSY_MS = 200,
    WAIT_MS = 5000,
};

/* These never change, once the library is loaded. */
static struct jfrc_recording_opts opts;
static char *pattern;
static bool wants_all;            /* else only processes that have done something get a file */
static struct stat file_at_start; /* of the command, with the pattern for its name */
static uint64_t command_start_ns; /* on the clock of files */
static char exec_suffix[64];

static _Atomic enum state {
    OFF,
    WAITING,
    STARTING,
    RUNNING
} state;
static _Atomic pid_t owner; /* a child of vfork() has our memory, and is not it */
static bool is_command;
static bool is_daemon; /* it has its parent's recording, and not the CPU time */
static uint64_t start_ns, start_cpu_ns;
static _Atomic uint64_t probe_start_ns; /* while jfrcore-launch tries the dynamic linker's lock */
static _Atomic uint64_t forked_ns;
static _Thread_local bool is_starting;

/* Threads that call exec() count themselves, and then raise `asked_serial` for jfrcore-launch. */
static _Atomic unsigned exec_count, asked_serial, served_serial;
static _Atomic bool has_service, has_exec_file, wants_saving;
static bool has_left; /* jfrcore-launch's */
static char exec_path[PATH_MAX];

static uint64_t work(void);
static struct jfrc_service service = JFRC_SERVICE("jfrcore-launch", work);

static bool is_of_this_command(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && jfrc_ns_of(file.st_mtim) >= command_start_ns;
}

/* FILE-PID.jfr, with the suffix. A process id comes again, and a program may exec() itself: then a number. */
static void name_for_process(char *path, const char *suffix)
{
    char *whole = jfrc_destination_expand(pattern), pid[16] = "", number[16] = "";
    const char *dot = whole ? strrchr(whole, '.') : NULL, *ending = dot && !strchr(dot, '/') ? dot : "";
    if (!strstr(pattern, "%p"))
        snprintf(pid, sizeof pid, "-%d", (int)getpid());
    bool has_name = whole && jfrc_destination_is_replaced(whole);
    for (unsigned next = 2; has_name; snprintf(number, sizeof number, "-%u", next++)) {
        has_name = snprintf(path, PATH_MAX, "%.*s%s%s%s%s", (int)(strlen(whole) - strlen(ending)), whole, pid,
                            suffix, number, ending) < PATH_MAX;
        if (!is_of_this_command(path))
            break;
    }
    if (!has_name)
        path[0] = '\0';
    free(whole);
}

static bool has_own_types(void)
{
    const struct jfrc_event_type *type = jfrc_types_first();
    while (type && strncmp(type->def.name, "jfrcore.", strlen("jfrcore.")) == 0)
        type = type->next;
    return type;
}

static bool has_done_something(void)
{
    return is_daemon || has_own_types() ||
           jfrc_read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns >= BUSY_MS * JFRC_NS_PER_MS;
}

/* A JVM that the command has started may have written it, and that recording is the one that the user wants.
 */
static bool is_taken(const char *path)
{
    return strcmp(path, pattern) == 0 ? jfrc_destination_was_written(path, &file_at_start)
                                      : is_of_this_command(path);
}

static bool settle_path(char *path)
{
    if (is_command && !is_taken(path))
        return true;
    if (!wants_all && !has_done_something())
        return false;
    name_for_process(path, "");
    if (is_command && !path[0])
        jfrc_log(JFRC_LOG_WARNING, "the command's profile is not saved, since %s has been written meanwhile",
                 pattern);
    return path[0];
}

static bool may_be_ending(void)
{
    uint64_t now_ns = jfrc_monotonic_ns();
    return exec_count > 0 || (now_ns < forked_ns + FORK_SHADOW_MS * JFRC_NS_PER_MS &&
                              now_ns < start_ns + MAX_PUTTING_OFF_MS * JFRC_NS_PER_MS);
}

static enum state start_recording(void)
{
    if (jfrc_process_controller()) /* it has turned out to be a JVM */
        return OFF;
    if (jfrc_thread_is_ours() && may_be_ending()) /* its files would stay behind */
        return WAITING;
    if (is_command && jfrc_recording_has_strayed(pattern, &file_at_start))
        return OFF;
    char path[PATH_MAX];
    name_for_process(path, "");
    name_for_process(exec_path, exec_suffix);
    struct jfrc_recording_opts its_opts = opts;
    its_opts.path = is_command ? pattern : path;
    its_opts.blackbox = is_command || wants_all ? opts.blackbox : NULL;
    its_opts.repository = its_opts.blackbox ? NULL : opts.repository; /* chunks lie beside a box */
    start_cpu_ns = jfrc_read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    static const struct jfrc_shared_path shared_path = {is_taken, settle_path};
    struct jfrc_schedule schedule = {.companion = &jfrc_native_profile, .shared_path = &shared_path};
    if (!its_opts.path[0])
        return OFF;
    enum jfrc_status status = jfrc_session_start(&its_opts, schedule);
    if (status != JFRC_OK && its_opts.blackbox && !jfrc_box_directory()) { /* as the agent does */
        its_opts.blackbox = NULL;
        its_opts.repository = opts.repository;
        status = jfrc_session_start(&its_opts, schedule);
        if (status == JFRC_OK)
            jfrc_box_note_absence(opts.blackbox);
    }
    return status == JFRC_OK ? RUNNING : OFF;
}

static void start(void)
{
    if (!atomic_compare_exchange_strong(&state, &(enum state){WAITING}, STARTING))
        return;
    is_starting = true;
    state = start_recording();
    is_starting = false;
}

/* Signal-safe. */
static void await_start(void)
{
    uint64_t deadline_ns = jfrc_monotonic_ns() + WAIT_MS * JFRC_NS_PER_MS;
    while (state == STARTING && !is_starting && jfrc_monotonic_ns() < deadline_ns)
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
}

/* ---- The thread jfrcore-launch ---- */

/* Writes the file, and leaves nothing else on disk. The recording goes on, in memory. */
static void leave_for_exec(void)
{
    bool is_safe = true;
    if (jfrc_recording_enter() && exec_path[0] && has_done_something()) {
        is_safe = jfrc_recording_dump(exec_path, NULL) == JFRC_OK;
        has_exec_file |= is_safe;
    } else if (jfrc_recording.exists && is_command && is_daemon) { /* the next program counts as a child */
        is_safe = jfrc_recording_write() == JFRC_OK;
    }
    has_left = is_safe && jfrc_recording.exists && jfrc_exec_leave_disk();
    if (!has_left && jfrc_recording.exists)
        jfrc_log(JFRC_LOG_WARNING, "the recording is in %s", jfrc_recording.repository.directory);
    jfrc_recording_leave(JFRC_OK);
    if (has_left)
        jfrc_box_leave(0);
}

static void come_back(void)
{
    has_left = false;
    jfrc_box_withdraw_note();
    if (jfrc_recording_enter())
        jfrc_exec_return_to_disk(opts.repository);
    jfrc_recording_leave(JFRC_OK);
    if (jfrc_box_directory())
        jfrc_log(JFRC_LOG_WARNING, "exec() has failed, and the recording goes on without its black box");
}

/* Signal-safe. */
static void remove_exec_file(void)
{
    if (jfrc_recording.exists && atomic_exchange(&has_exec_file, false))
        unlink(exec_path);
}

static void serve(void)
{
    unsigned serial = asked_serial;
    if (serial != served_serial && has_left)
        come_back();
    if (serial != served_serial && exec_count > 0)
        leave_for_exec();
    else if (serial != served_serial)
        remove_exec_file();
    served_serial = serial;
    if (atomic_exchange(&wants_saving, false)) {
        if (jfrc_recording_enter() && jfrc_destination_is_replaced(jfrc_recording.path))
            jfrc_recording_write();
        jfrc_recording_leave(JFRC_OK);
    }
}

static uint64_t work(void)
{
    if (state == WAITING) {
        if (jfrc_monotonic_ns() < start_ns)
            return start_ns;
        /* If another of the parent's threads had the linker's lock, it is here that we wait for good. */
        probe_start_ns = jfrc_monotonic_ns();
        jfrc_load_counts();
        probe_start_ns = 0;
        start();
    }
    serve();
    if (state == OFF || (state == RUNNING && !jfrc_recording.exists))
        jfrc_service_stop(&service);
    return jfrc_monotonic_ns() +
           (state == WAITING && exec_count == 0 ? FORK_SHADOW_MS * JFRC_NS_PER_MS : JFRC_NS_PER_SECOND);
}

static void start_service(void)
{
    start_ns =
        jfrc_monotonic_ns() + (wants_all || has_own_types() ? FORK_DELAY_MS : IDLE_DELAY_MS) * JFRC_NS_PER_MS;
    has_service = state != OFF && jfrc_service_start(&service);
    if (!has_service && state == WAITING && (wants_all || has_own_types()))
        jfrc_log_last_words("cannot record a child process: ", "a thread cannot be started");
}

/* ---- What the preloaded library tells ---- */

/*
 * exec() may come from a signal handler, so its caller does no work that takes the heap or a lock. True once
 * the thread has done it. Time in which that waits for the disk does not count. Signal-safe.
 */
static bool ask_service(void)
{
    if (jfrc_holds_a_lock() || !has_service)
        return false;
    unsigned serial = ++asked_serial;
    jfrc_service_wake(&service);
    uint64_t left_ns = WAIT_MS * JFRC_NS_PER_MS;
    while ((int)(served_serial - serial) < 0 && left_ns > 0 && jfrc_recording.exists)
        jfrc_recording_nap(&left_ns, true);
    return (int)(served_serial - serial) >= 0;
}

static bool is_recorded(void)
{
    return jfrc_is_this_process(owner) && state != OFF && !jfrc_process_controller();
}

static bool before_exec(void)
{
    if (!is_recorded())
        return false;
    int saved_errno = errno;
    exec_count++;
    await_start();
    if (state == RUNNING && !ask_service() && jfrc_recording.exists && exec_path[0]) {
        if (jfrc_crash_write_quietly(jfrc_recorder_region(jfrc_recording.recorder), exec_path)) {
            has_exec_file = true;
            jfrc_ending_tell_of_missing_chunks(exec_path);
        } else {
            jfrc_log_last_words("exec() has interrupted jfrcore, which cannot write ", exec_path);
        }
    }
    errno = saved_errno;
    return true;
}

static void on_failed_exec(void)
{
    int saved_errno = errno;
    if (--exec_count == 0 && state == RUNNING && !ask_service() && exec_count == 0)
        remove_exec_file();
    jfrc_service_wake(&service); /* the start may have waited */
    errno = saved_errno;
}

static void save(void)
{
    if (is_recorded()) {
        wants_saving = true;
        jfrc_service_wake(&service);
    }
}

__attribute__((destructor(104))) static void give_up_starting(void)
{
    if (!jfrc_is_this_process(owner))
        return;
    uint64_t since_ns = probe_start_ns;
    if (atomic_compare_exchange_strong(&state, &(enum state){WAITING}, OFF) && since_ns &&
        jfrc_monotonic_ns() - since_ns > BUSY_MS * JFRC_NS_PER_MS)
        jfrc_log_last_words("cannot record a child process: ",
                            "it was forked while dl_iterate_phdr() was running");
    do /* a start may be put off */
        await_start();
    while (atomic_compare_exchange_strong(&state, &(enum state){WAITING}, OFF));
}

static void end(int signal)
{
    if (!is_recorded())
        return;
    jfrc_cancellation_shut_out();
    give_up_starting();
    if (state == RUNNING)
        jfrc_ending_after_crash();
    jfrc_box_end(signal, jfrc_recording.exists);
    state = OFF;
}

static uint64_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}

static char *copy_of(const char *variable)
{
    const char *text = secure_getenv(variable);
    return text ? strdup(text) : NULL;
}

/* A child of vfork() resets its own handlers, and would have us forget its parent's. */
static void on_handler_change(void)
{
    if (jfrc_is_this_process(owner))
        jfrc_handler_restore();
}

static void on_limit_change(void)
{
    const struct jfrc_process *process = jfrc_process_if_any();
    int saved_errno = errno;
    if (process && jfrc_is_this_process(owner) && !jfrc_holds_a_lock())
        jfrc_recorder_fit_address_space(process->recorder);
    errno = saved_errno;
}

/* In a child of clone(), the C library would wait for threads of ours that it still has on its list. */
static bool must_change_ids_alone(void)
{
    return jfrc_is_this_process(owner) ? jfrc_must_change_ids_alone() : jfrc_process_has_one_thread();
}

/* It may be daemon(), which hands over only a recording that has begun. */
static void before_fork(void)
{
    int saved_errno = errno;
    if (jfrc_is_this_process(owner) && !jfrc_holds_a_lock()) {
        forked_ns = jfrc_monotonic_ns();
        await_start();
    }
    errno = saved_errno;
}

static void forget_parent(void)
{
    if (!owner)
        return;
    int saved_errno = errno;
    owner = getpid();
    exec_count = asked_serial = served_serial = 0;
    probe_start_ns = forked_ns = 0;
    has_exec_file = wants_saving = has_left = false;
    jfrc_service_forget(&service);
    if (state != OFF && jfrc_recording.exists) {
        name_for_process(exec_path, exec_suffix);
        is_daemon = true;
        state = RUNNING; /* the thread that would have said so may have stayed behind */
        start_service(); /* while SIGHUP is still blocked */
    } else if (state != OFF) {
        is_command = is_daemon = false;
        state = WAITING;
        if (!has_own_types())
            jfrc_unrecorded_forget_fork();
    }
    errno = saved_errno;
}

/*
 * After forks.c, which hands the recording to the child of daemon(), and before the handlers of the
 * program's libraries, which may call jfrc_start().
 */
__attribute__((constructor(111))) static void watch_forks(void)
{
    jfrc_watch_forks(before_fork, NULL, forget_parent);
}

static void after_fork_in_child(void)
{
    int saved_errno = errno;
    if (jfrc_forks_bear_no_thread() && state == WAITING)
        state = OFF;
    start_service();
    errno = saved_errno;
}

/* There, a process may have the command's id. */
static bool has_another_namespace(void)
{
    struct stat space;
    uint64_t commands = number_in("JFRC_RECORD_NAMESPACE");
    return commands && stat("/proc/self/ns/pid", &space) == 0 && space.st_ino != commands;
}

const struct jfrc_launch_hooks *jfrc_launch(const char *version)
{
    static const struct jfrc_launch_hooks hooks = {jfrc_is_own_thread_routine,
                                                   is_recorded,
                                                   end,
                                                   save,
                                                   before_exec,
                                                   on_failed_exec,
                                                   on_handler_change,
                                                   on_limit_change,
                                                   must_change_ids_alone};
    if (strcmp(version, JFRC_VERSION) != 0) {
        jfrc_log(JFRC_LOG_ERROR, "cannot profile: libjfrcore is " JFRC_VERSION ", and jfrc %s", version);
        return NULL;
    }
    if (!(pattern = copy_of("JFRC_RECORD_FILE")))
        return NULL;
    opts = (struct jfrc_recording_opts){.struct_size = sizeof opts,
                                        .repository = copy_of("JFRC_RECORD_TMPDIR"),
                                        .blackbox = copy_of("JFRC_RECORD_BLACKBOX"),
                                        .cpu_interval_ns = number_in("JFRC_RECORD_CPU"),
                                        .wall_interval_ns = number_in("JFRC_RECORD_WALL")};
    wants_all = number_in("JFRC_RECORD_ALL");
    owner = getpid();
    is_command = number_in("JFRC_RECORD") == (uint64_t)owner && !has_another_namespace();
    file_at_start.st_dev = number_in("JFRC_RECORD_DEVICE");
    file_at_start.st_ino = number_in("JFRC_RECORD_INODE");
    file_at_start.st_size = (off_t)number_in("JFRC_RECORD_SIZE");
    file_at_start.st_mtim = jfrc_timespec_of(number_in("JFRC_RECORD_MTIME"));
    command_start_ns = number_in("JFRC_RECORD_START");
    snprintf(exec_suffix, sizeof exec_suffix, "-%s",
             program_invocation_short_name); /* before it is a title */
    jfrc_clock_start(false); /* measuring the TSC would add 10 ms to each process of a script */
    state = WAITING;
    jfrc_handler_change_mask(SIG_UNBLOCK);
    jfrc_session_warm_up();
    if (jfrc_forks_bear_no_thread())
        jfrc_log(JFRC_LOG_WARNING,
                 "under this sanitizer, a forked child is recorded only once it calls exec()");
    jfrc_watch_forks(NULL, NULL, after_fork_in_child);
    if (is_command || wants_all || jfrc_types_first())
        start();
    start_service();
    return state != OFF ? &hooks : NULL;
}

void jfrc_launch_hurry(void)
{
    if (state == OFF || state == RUNNING || jfrc_holds_a_lock() || jfrc_thread_is_ours())
        return;
    int saved_errno = errno;
    start();
    await_start(); /* jfrcore-launch may be in the middle of it */
    errno = saved_errno;
}

bool jfrc_launch_has_recording(bool hurries)
{
    if (state == OFF || jfrc_holds_a_lock() || jfrc_process_controller())
        return false;
    if (!hurries)
        return true;
    start();
    await_start();
    return state == RUNNING;
}
