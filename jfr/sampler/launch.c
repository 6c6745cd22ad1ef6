#include "jfr/sampler/launch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/runtime/destination.h"
#include "jfr/runtime/ending.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/session.h"
#include "jfr/runtime/types.h"
#include "jfr/sampler/handler.h"
#include "jfr/sampler/native.h"
#include "os/clock.h"
#include "os/fork.h"
#include "os/loaded_files.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    FORK_DELAY_MS = 10, /* most children have called exec() by then */
    IDLE_DELAY_MS = 50, /* for children that get no file unless they are busy, as a script has many */
    BUSY_MS = 200,
    START_WAIT_MS = 5000,
};

/* These never change, once the library is loaded. */
static struct jfrc_recording_opts opts;
static char *pattern;
static bool wants_all; /* else only processes that have done something get a file */
static struct stat file_at_start;

static _Atomic enum state {
    OFF,
    WAITING,
    STARTING,
    RUNNING
} state;
static _Atomic pid_t owner; /* a child of vfork() has our memory, and is not it */
static bool is_command;
static _Atomic bool is_execing;
static uint64_t start_cpu_ns;

static _Atomic bool has_joined;
static char *_Atomic programs_path;

/* FILE-PID.jfr, and for a program that exec() replaces FILE-PID-NAME.jfr. */
static void name_for_process(char *path)
{
    char *whole = jfrc_destination_expand(pattern), pid[16] = "";
    const char *dot = whole ? strrchr(whole, '.') : NULL, *ending = dot && !strchr(dot, '/') ? dot : "";
    if (!strstr(pattern, "%p"))
        snprintf(pid, sizeof pid, "-%d", (int)getpid());
    if (!whole || !jfrc_destination_is_replaced(whole) ||
        snprintf(path, PATH_MAX, "%.*s%s%s%s%s", (int)(strlen(whole) - strlen(ending)), whole, pid,
                 is_execing ? "-" : "", is_execing ? program_invocation_short_name : "", ending) >= PATH_MAX)
        path[0] = '\0';
    free(whole);
}

static bool has_done_something(void)
{
    const struct jfrc_event_type *type = jfrc_types_first();
    while (type && strncmp(type->def.name, "jfrcore.", strlen("jfrcore.")) == 0)
        type = type->next;
    return type || jfrc_read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns >= BUSY_MS * JFRC_NS_PER_MS;
}

/* As by a JVM that the command has started, and whose recording is the one that the user wants. */
static bool was_written(const char *path)
{
    struct stat now;
    return stat(path, &now) == 0 && S_ISREG(now.st_mode) &&
           (now.st_ino != file_at_start.st_ino || now.st_mtim.tv_sec != file_at_start.st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != file_at_start.st_mtim.tv_nsec);
}

static void settle_path(char *path)
{
    if (is_command && !is_execing && !was_written(path))
        return;
    if ((wants_all && !is_execing) || has_done_something())
        name_for_process(path);
    else
        path[0] = '\0';
}

static void start(void)
{
    if (!atomic_compare_exchange_strong(&state, &(enum state){WAITING}, STARTING))
        return;
    if (jfrc_process_controller()) { /* it has turned out to be a JVM */
        state = OFF;
        return;
    }
    char path[PATH_MAX];
    name_for_process(path);
    struct jfrc_recording_opts its_opts = opts;
    its_opts.path = is_command ? pattern : path;
    its_opts.blackbox = is_command || wants_all ? opts.blackbox : NULL;
    start_cpu_ns = jfrc_read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    struct jfrc_schedule schedule = {.companion = &jfrc_native_profile, .settle_path = settle_path};
    state = its_opts.path[0] && jfrc_session_start(&its_opts, schedule) == JFRC_OK ? RUNNING : OFF;
}

static void *start_later(void *unused JFRC_UNUSED)
{
    jfrc_sleep_until(jfrc_monotonic_ns() + (wants_all ? FORK_DELAY_MS : IDLE_DELAY_MS) * JFRC_NS_PER_MS);
    /* If another of the parent's threads had the linker's lock, it is here that we wait for good. */
    jfrc_load_counts();
    start();
    return NULL;
}

static void plan_start(void)
{
    pthread_t thread;
    is_execing = false;
    state = WAITING;
    if (jfrc_start_thread(&thread, "jfrcore-start", start_later, NULL) == 0)
        pthread_detach(thread);
}

/* Signal-safe. */
static void await_start(void)
{
    uint64_t deadline_ns = jfrc_monotonic_ns() + START_WAIT_MS * JFRC_NS_PER_MS;
    while (state == STARTING && jfrc_monotonic_ns() < deadline_ns)
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
}

__attribute__((destructor(104))) static void give_up_starting(void)
{
    atomic_compare_exchange_strong(&state, &(enum state){WAITING}, OFF);
    await_start();
}

static bool end(bool is_for_exec, int signal)
{
    if (getpid() != owner || state == OFF || jfrc_process_controller())
        return false;
    give_up_starting();
    is_execing = is_for_exec;
    if (state == RUNNING)
        jfrc_ending_after_crash();
    if (jfrc_box_directory() && !jfrc_recording.exists) /* its destructor will not run */
        jfrc_box_leave(signal);
    state = OFF;
    return true;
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
    if (getpid() == owner)
        jfrc_handler_restore();
}

static void on_limit_change(void)
{
    const struct jfrc_process *process = jfrc_process_if_any();
    if (process && getpid() == owner && !jfrc_holds_a_lock())
        jfrc_recorder_fit_address_space(process->recorder);
}

static void on_failed_exec(void)
{
    plan_start();
    if (has_joined) {
        jfrc_log_warning_safely(
            "exec() has failed, ",
            "and the events before it are only in the file that jfrc record wrote for it");
        jfrc_launch_hurry();
    }
}

/* After session.c, which has handed the recording to the child of daemon(). */
static void after_fork_in_child(void)
{
    owner = getpid();
    if (state == OFF || jfrc_recording.exists)
        return;
    is_command = false;
    has_joined = false;
    programs_path = NULL;
    plan_start();
}

const struct jfrc_launch_hooks *jfrc_launch(const char *version)
{
    static const struct jfrc_launch_hooks hooks = {jfrc_is_own_thread_routine, on_failed_exec, end,
                                                   on_handler_change, on_limit_change};
    if (strcmp(version, JFRC_VERSION) != 0) {
        jfrc_log(JFRC_LOG_ERROR, "cannot profile: libjfrcore is " JFRC_VERSION ", and jfrc %s", version);
        return NULL;
    }
    if (!(pattern = copy_of("JFRC_RECORD_FILE")))
        return NULL;
    const char *temporary = copy_of("TMPDIR"); /* now, since a child may call setenv() beside our thread */
    opts = (struct jfrc_recording_opts){.struct_size = sizeof opts,
                                        .repository = temporary ? temporary : P_tmpdir,
                                        .blackbox = copy_of("JFRC_RECORD_BLACKBOX"),
                                        .cpu_interval_ns = number_in("JFRC_RECORD_CPU"),
                                        .wall_interval_ns = number_in("JFRC_RECORD_WALL")};
    wants_all = number_in("JFRC_RECORD_ALL");
    owner = getpid();
    is_command = number_in("JFRC_RECORD") == (uint64_t)owner;
    stat(pattern, &file_at_start);
    jfrc_clock_start(false); /* measuring the TSC would add 10 ms to each process of a script */
    state = WAITING;
    jfrc_handler_change_mask(SIG_UNBLOCK);
    jfrc_session_warm_up();
    jfrc_watch_forks(NULL, NULL, after_fork_in_child);
    if (is_command || wants_all || jfrc_types_first())
        start();
    else
        plan_start();
    return state != OFF ? &hooks : NULL;
}

void jfrc_launch_hurry(void)
{
    if (state == WAITING && !jfrc_holds_a_lock())
        start();
}

static void leave_at_exit(void)
{
    jfrc_launch_leave(&(enum jfrc_status){JFRC_OK});
}

bool jfrc_launch_join(const char *path, enum jfrc_status *status)
{
    if (state == OFF || jfrc_holds_a_lock() || jfrc_process_controller())
        return false;
    start();
    await_start();
    if (state != RUNNING || atomic_exchange(&has_joined, true))
        return false;
    char directory[PATH_MAX] = "", *whole = NULL;
    bool is_relative = path && path[0] != '/' && getcwd(directory, sizeof directory);
    *status = JFRC_OK;
    if (path && asprintf(&whole, "%s%s%s", directory, is_relative ? "/" : "", path) < 0)
        *status = JFRC_ERROR_MEMORY;
    programs_path = *status == JFRC_OK ? whole : NULL;
    has_joined = *status == JFRC_OK;
    jfrc_ending_first_step = leave_at_exit;
    return true;
}

bool jfrc_launch_leave(enum jfrc_status *status)
{
    if (state != RUNNING || jfrc_process_controller())
        return false;
    char *path = atomic_exchange(&programs_path, NULL);
    *status = !atomic_exchange(&has_joined, false) ? JFRC_ERROR_STATE
              : path                               ? jfrc_session_dump(path)
                                                   : JFRC_OK;
    free(path);
    return true;
}
