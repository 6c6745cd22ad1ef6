/* Calls of the library from inside it, and under locks that the host's own callbacks take. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "buffers/queue.h"
#include "jfr/runtime/process.h"
#include "jfr_vm.h"
#include "os/lock.h"
#include "tests/hosts/fixture.h"

TestSuite(reentry, .init = enter_directory, .fini = leave_directory);

static void leave(void *context, enum jfrc_log_level level, const char *message)
{
    (void)context, (void)level, (void)message;
    exit(EXIT_SUCCESS);
}

static void take_the_log_function_away(void)
{
    REQUIRE(jfrc_start(&(struct jfrc_recording_opts){.struct_size = 1}) != JFRC_OK); /* which logs */
    jfrc_set_log(JFRC_LOG_WARNING, NULL, NULL);
}

static void exit_in_the_log_function(void)
{
    alarm(60);
    atexit(take_the_log_function_away);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    jfrc_set_log(JFRC_LOG_WARNING, leave, NULL);
    jfrc_dump(NULL);
    REQUIRE(false);
}

Test(reentry, a_destructor_may_log_and_end_the_log_after_the_log_function_has_called_exit)
{
    run_host(exit_in_the_log_function);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void change_things_under_a_lock(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const struct jfrc_event_def def = {.struct_size = sizeof def, .name = "test.Late"};
    struct jfrc_event_site site = {(const unsigned char[]){1}, NULL};
    struct jfrc_event_type *type = text_type();
    jfrc_lock(&lock);
    REQUIRE(jfrc_event_set_enabled(type, true) == JFRC_ERROR_BUSY);
    REQUIRE(jfrc_event_set_threshold(type, 1) == JFRC_ERROR_BUSY);
    REQUIRE(jfrc_event_set_stack_trace(type, true) == JFRC_ERROR_BUSY);
    REQUIRE(jfrc_event_set_periodic(type, 0, NULL, NULL) == JFRC_ERROR_BUSY);
    REQUIRE(jfrc_event_declare(&def, &type) == JFRC_ERROR_BUSY && !jfrc_event_site_declare(&site, &def));
    REQUIRE(jfrc_thread_prepare() == JFRC_ERROR_BUSY && jfrc_listen() == JFRC_ERROR_BUSY);
    jfrc_unlock(&lock);
    REQUIRE(jfrc_event_site_declare(&site, &def));
}

Test(reentry, whatever_takes_a_lock_is_refused_to_a_thread_that_holds_one)
{
    cr_assert(strstr(run_host(change_things_under_a_lock), "the call has interrupted jfrcore"));
}

static void end_the_runtime(void)
{
    const struct jfr_vm_thread_info info = {.struct_size = sizeof info, .name = "last", .id = 1};
    REQUIRE(!jfr_vm_on_thread_start(&info) && !jfr_vm_on_java_thread_start(NULL, &info));
    jfr_vm_on_unloading_classes();
    jfr_vm_on_thread_exit(NULL);
    jfr_vm_on_vm_shutdown(false, false);
}

/* As from a signal handler that has interrupted a refill. */
static void exit_a_runtime_under_a_lock(void)
{
    alarm(60);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    atexit(end_the_runtime);
    commit_range(0, 10);
    jfrc_lock(&jfrc_process()->pool->lock);
}

Test(reentry, a_runtime_may_end_in_an_exit_that_has_interrupted_the_library)
{
    cr_assert(strstr(run_host(exit_a_runtime_under_a_lock), "the call has interrupted jfrcore"));
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void exit_again(int number)
{
    (void)number;
    exit(EXIT_SUCCESS); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

/* The second signal comes as the file is created. */
static void exit_twice_under_a_lock(void)
{
    alarm(60);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    REQUIRE(jfrc_rotate() == JFRC_OK);
    signal(SIGIO, exit_again);
    REQUIRE(fcntl(open(".", O_RDONLY), F_NOTIFY, DN_CREATE) == 0);
    jfrc_lock(&jfrc_process()->pool->lock);
}

Test(reentry, the_chunks_stay_if_a_second_exit_cuts_the_file_short)
{
    cr_expect(strstr(run_host(exit_twice_under_a_lock), "which cannot write"));
    cr_assert_gt(count_files("chunks/*/*"), 0);
}

static pthread_mutex_t hosts_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool locks_in_forks, is_waiting, raises_in_a_fork, ends_log_in_child;
static struct jfrc_event_type *paused_in_forks;

static void pass_through_the_lock(void)
{
    is_waiting = true;
    pthread_mutex_lock(&hosts_lock);
    pthread_mutex_unlock(&hosts_lock);
}

static void before_fork(void)
{
    if (locks_in_forks)
        pass_through_the_lock();
    if (atomic_exchange(&raises_in_a_fork, false))
        raise(SIGUSR1);
    REQUIRE(!paused_in_forks || jfrc_event_set_enabled(paused_in_forks, false) == JFRC_OK);
}

static void after_fork(void)
{
    REQUIRE(!paused_in_forks || jfrc_event_set_enabled(paused_in_forks, true) == JFRC_OK);
}

static void after_fork_in_child(void)
{
    after_fork();
    if (ends_log_in_child) {
        alarm(60);
        jfrc_set_log(JFRC_LOG_WARNING, NULL, NULL);
    }
}

/* As in a host that loads the library later, so these run between the library's. */
static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

__attribute__((section(".preinit_array"), used)) static void (*const at_start)(void) = watch_forks;

static pthread_t hold_up(void *(*run)(void *))
{
    pthread_t thread;
    alarm(60);
    pthread_mutex_lock(&hosts_lock);
    REQUIRE(pthread_create(&thread, NULL, run, NULL) == 0);
    while (!is_waiting)
        sleep_ms(1);
    return thread;
}

static void *fork_once(void *unused)
{
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    return unused;
}

static void commit_stacks_beside_a_fork(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    jfrc_event_set_stack_trace(numbered_type(), true);
    locks_in_forks = true;
    pthread_t thread = hold_up(fork_once);
    commit_range(0, 100);
    pthread_mutex_unlock(&hosts_lock);
    pthread_join(thread, NULL);
}

Test(reentry, a_stack_is_committed_under_a_lock_that_an_older_fork_handler_waits_for)
{
    cr_assert_str_empty(run_host(commit_stacks_beside_a_fork));
    cr_assert_eq(expect_run_up_to("a.jfr", 100), 0);
}

static void change_a_setting_in_forks(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .blackbox = "box"});
    paused_in_forks = numbered_type();
    int status = 1;
    if (fork() == 0)
        _exit(0);
    REQUIRE(wait(&status) > 0 && status == 0);
    REQUIRE(daemon(1, 1) == 0);
    commit_range(0, 10);
}

Test(reentry, an_older_fork_handler_may_change_a_setting)
{
    cr_assert_str_empty(run_host(change_a_setting_in_forks));
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void stay_until_the_fork_is_over(void *context, enum jfrc_log_level level, const char *message)
{
    (void)context, (void)level, (void)message;
    for (ends_log_in_child = true; ends_log_in_child;)
        sleep_ms(1);
}

static void *dump_to_no_path(void *unused)
{
    jfrc_dump(NULL);
    return unused;
}

static void fork_during_a_message(void)
{
    pthread_t thread;
    jfrc_set_log(JFRC_LOG_WARNING, stay_until_the_fork_is_over, NULL);
    REQUIRE(pthread_create(&thread, NULL, dump_to_no_path, NULL) == 0);
    while (!ends_log_in_child)
        sleep_ms(1);
    int status = 1;
    if (fork() == 0)
        _exit(0);
    REQUIRE(wait(&status) > 0 && status == 0);
    ends_log_in_child = false;
    pthread_join(thread, NULL);
}

Test(reentry, an_older_fork_handler_may_change_the_log_function_that_runs_in_the_parent)
{
    cr_assert_str_empty(run_host(fork_during_a_message));
}

static bool can_nest_forks(void)
{
    char version[32] = "";
    confstr(_CS_GNU_LIBC_VERSION, version, sizeof version);
    return strverscmp(version, "glibc 2.36") >= 0;
}

static void fork_in_a_handler(int signal)
{
    (void)signal;
    fork_once(NULL);
}

static void fork_inside_a_fork(void)
{
    alarm(60);
    signal(SIGUSR1, fork_in_a_handler);
    raises_in_a_fork = true;
    fork_once(NULL);
    start((struct jfrc_recording_opts){0});
}

Test(reentry, a_fork_that_has_interrupted_a_fork_leaves_no_lock_taken)
{
    if (!can_nest_forks())
        cr_skip_test("this C library holds a lock across fork handlers");
    cr_assert_str_empty(run_host(fork_inside_a_fork));
}

static void log_under_the_lock(void *context, enum jfrc_log_level level, const char *message)
{
    (void)context, (void)level, (void)message;
    pass_through_the_lock();
}

static void *cause_a_message(void *unused)
{
    jfrc_rotate();
    return unused;
}

static void exit_under_the_loggers_lock(void)
{
    start((struct jfrc_recording_opts){0});
    jfrc_stop();
    jfrc_set_log(JFRC_LOG_WARNING, log_under_the_lock, NULL);
    hold_up(cause_a_message);
}

Test(reentry, exit_gives_up_on_a_log_function_that_waits_for_its_thread)
{
    run_host(exit_under_the_loggers_lock);
}
