/* What a child inherits at an awkward moment, and ends that come from an unusual thread. */
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "jfr/blackbox/box.h"
#include "jfr_vm.h"
#include "os/local_time.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/macros.h"
#include "tests/hosts/fixture.h"

TestSuite(forks, .init = enter_directory, .fini = leave_directory);

static bool starts_worker, had_samples_blocked, exits_in_forks, limits_time, hangs_up, forks_slowly;

/* Our threads block an alarm. */
static void limit_time(void)
{
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                 &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 60}, NULL);
}

static bool are_samples_blocked(void)
{
    sigset_t mask;
    return pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGURG);
}

static void *rotate(void *unused)
{
    REQUIRE(jfrc_rotate() == JFRC_ERROR_BUSY);
    return unused;
}

static void in_child(void)
{
    pthread_t worker;
    if (starts_worker)
        REQUIRE(pthread_create(&worker, NULL, rotate, NULL) == 0 && pthread_join(worker, NULL) == 0);
    had_samples_blocked = are_samples_blocked();
    if (limits_time)
        limit_time();
    if (exits_in_forks)
        exit(EXIT_SUCCESS);
}

static _Atomic enum {
    NO_COMMIT,
    COMMIT_PLANNED,
    COMMIT_WANTED
} during_fork;

static void before_fork(void)
{
    if (during_fork == COMMIT_PLANNED) {
        for (during_fork = COMMIT_WANTED; during_fork == COMMIT_WANTED;)
            sleep_ms(1);
    }
    if (!forks_slowly)
        return;
    REQUIRE(jfrc_holds_a_lock()); /* those that keep our threads out of the C library's */
    sleep_ms(150);
}

/* Before the library's, so the child runs this first, as it does the handler of an early signal. */
static void watch_forks(void)
{
    pthread_atfork(before_fork, NULL, in_child);
}

__attribute__((section(".preinit_array"), used)) static void (*const at_start)(void) = watch_forks;

static const char *box;

static void have_a_child_exit_at_once(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .blackbox = box});
    commit_range(0, 10);
    REQUIRE(jfrc_rotate() == JFRC_OK);
    exits_in_forks = true;
    int status = 1;
    REQUIRE(fork() > 0 && wait(&status) > 0 && status == 0);
    REQUIRE(access("a.jfr", F_OK) != 0);
    commit_range(10, 20);
}

Test(forks, an_exit_before_our_handlers_leaves_the_parents_files_alone)
{
    cr_assert_str_empty(run_host(have_a_child_exit_at_once));
    cr_assert_eq(expect_run_up_to("a.jfr", 20), 0);
}

Test(forks, an_exit_before_our_handlers_leaves_the_parents_box_alone)
{
    box = "box";
    cr_assert_str_empty(run_host(have_a_child_exit_at_once));
    cr_assert_eq(expect_run_up_to("a.jfr", 20), 0);
}

/* The C library reads the zone's file under its lock. */
static void *read_zone(void *unused)
{
    tzset();
    return unused;
}

static void become_a_daemon_beside_tzset(void)
{
    char zone[4096];
    pthread_t thread;
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    REQUIRE(mkfifo("zone", 0600) == 0 && realpath("zone", zone) && setenv("TZ", zone, 1) == 0);
    REQUIRE(pthread_create(&thread, NULL, read_zone, NULL) == 0 && fopen("zone", "we"));
    REQUIRE(daemon(1, 1) == 0);
    commit_range(10, 20);
    REQUIRE(jfrc_dump("at-%t.jfr") == JFRC_OK);
    REQUIRE(jfrc_stop() == JFRC_OK);
    _exit(EXIT_SUCCESS); /* the other thread's FILE is locked too */
}

Test(forks, a_child_does_not_need_the_lock_of_the_time_zone)
{
    limits_time = true;
    cr_assert_str_empty(run_host(become_a_daemon_beside_tzset));
    cr_assert(expect_run_up_to("a.jfr", 20) == 0 && count_files("at-2*.jfr") == 1);
}

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_logging;

static void log_slowly(void *context JFRC_UNUSED, enum jfrc_log_level level JFRC_UNUSED,
                       const char *message JFRC_UNUSED)
{
    pthread_mutex_lock(&log_lock);
    is_logging = true;
    sleep_ms(300);
    pthread_mutex_unlock(&log_lock);
}

static void become_a_daemon_beside_the_log(void)
{
    jfrc_log_set_sink(log_slowly, NULL);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    jfrc_log_warning_safely("for the flusher", "");
    commit_range(0, 10);
    while (!is_logging)
        sleep_ms(1);
    REQUIRE(daemon(1, 1) == 0 && pthread_mutex_trylock(&log_lock) == 0);
    pthread_mutex_unlock(&log_lock);
}

Test(forks, a_daemon_does_not_find_the_log_functions_lock_taken)
{
    cr_assert_str_empty(run_host(become_a_daemon_beside_the_log));
}

static void compare_times(void)
{
    for (time_t at = time(NULL), end = at + (time_t)5 * 366 * 86400; at < end; at += 1799) {
        struct tm ours = jfrc_local_time_at(at), theirs;
        localtime_r(&at, &theirs);
        REQUIRE(ours.tm_gmtoff == theirs.tm_gmtoff && ours.tm_year == theirs.tm_year &&
                ours.tm_mon == theirs.tm_mon && ours.tm_mday == theirs.tm_mday &&
                ours.tm_hour == theirs.tm_hour && ours.tm_min == theirs.tm_min &&
                ours.tm_sec == theirs.tm_sec);
    }
}

Test(forks, a_childs_local_time_follows_summer_time)
{
    setenv("TZ", "NST3:30NDT,M3.2.0,M11.1.0", 1);
    tzset();
    jfrc_local_time();
    run_host(compare_times);
}

static void end_last_thread_after_a_failed_start(void)
{
    REQUIRE(jfr_vm_on_flight_recorder_option("blackbox=box") == JFRC_OK);
    REQUIRE(jfr_vm_on_start_flight_recording_option("filename=missing/a.jfr") == JFRC_OK);
    REQUIRE(jfr_vm_on_create_vm_2() == JFRC_OK && jfr_vm_on_create_vm_3() != JFRC_OK);
    pthread_exit(NULL);
}

Test(forks, a_box_without_a_recording_keeps_no_process_alive)
{
    limits_time = true;
    run_host(end_last_thread_after_a_failed_start);
}

static void detach_during_start_up(void)
{
    REQUIRE(jfr_vm_on_flight_recorder_option("blackbox=box") == JFRC_OK);
    REQUIRE(jfr_vm_on_start_flight_recording_option("filename=a.jfr") == JFRC_OK);
    REQUIRE(jfr_vm_on_create_vm_2() == JFRC_OK && daemon(true, true) == 0 &&
            jfr_vm_on_create_vm_3() == JFRC_OK);
    if (!jfrc_box_directory())
        fputs("no box", stderr);
}

Test(forks, a_host_that_detaches_during_its_start_up_gets_its_box)
{
    cr_assert_str_empty(run_host(detach_during_start_up));
}

static void await_a_rotation(void)
{
    for (size_t before = count_files("chunks/*/*"); count_files("chunks/*/*") == before; sleep_ms(1))
        commit_range(0, 1000);
}

static void end_last_thread(void)
{
    start((struct jfrc_recording_opts){.chunk_bytes = 64 << 10});
    atexit(await_a_rotation);
    pthread_exit(NULL);
}

Test(forks, the_recording_is_served_during_the_exit_after_the_last_thread)
{
    limits_time = true;
    run_host(end_last_thread);
}

static void become_a_daemon_in_a_child(void)
{
    start((struct jfrc_recording_opts){.blackbox = "box", .triggers = "Numbered:1ms"});
    if (fork() != 0)
        return;
    start((struct jfrc_recording_opts){.blackbox = "box"});
    REQUIRE(daemon(1, 1) == 0);
    uint64_t began = numbered_begin();
    sleep_ms(5);
    numbered_end(began, 0);
}

Test(forks, a_daemon_gets_only_its_own_parents_triggers)
{
    run_host(become_a_daemon_in_a_child);
    cr_assert_eq(count_files("box/*.trigger-*"), 0);
}

static void hang_up(void)
{
    if (hangs_up)
        kill(getpid(), SIGHUP);
}

/* Before the recording has moved. */
__attribute__((constructor(109))) static void watch_moves(void)
{
    pthread_atfork(NULL, NULL, hang_up);
}

static void detach_from_a_terminal_that_ends(void)
{
    sigset_t mask;
    signal(SIGHUP, SIG_DFL);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    hangs_up = true;
    REQUIRE(daemon(1, 1) == 0 && sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGHUP));
    commit_range(10, 20);
}

Test(forks, a_hang_up_during_the_move_does_not_end_the_daemon)
{
    cr_assert_str_empty(run_host(detach_from_a_terminal_that_ends));
    cr_assert_eq(expect_run_up_to("a.jfr", 20), 0);
}

static void fork_twice_and_wait(void)
{
    text_type();
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    if (fork() == 0 && setsid() > 0 && fork() == 0)
        return;
    REQUIRE(wait(NULL) > 0);
    if (!jfrc_is_recording())
        _exit(EXIT_SUCCESS);
}

Test(forks, a_detached_grandchild_says_that_it_was_not_recorded)
{
    cr_assert(strstr(run_host(fork_twice_and_wait), "this process was not recorded"));
}

static _Atomic int call_count;

static void count_call(void *unused JFRC_UNUSED)
{
    call_count++;
}

static void record_in_a_child(void)
{
    if (fork() > 0)
        return;
    call_count = 0;
    start((struct jfrc_recording_opts){.path = "b.jfr"});
    sleep_ms(50);
    REQUIRE(call_count == 0 && jfrc_stop() == JFRC_OK);
    _exit(EXIT_SUCCESS);
}

static void fork_in_a_destructor(void)
{
    atexit(record_in_a_child);
    jfrc_event_set_periodic(text_type(), 1, count_call, NULL);
}

static void *record_in_a_workers_child(void *unused)
{
    record_in_a_child();
    return unused;
}

static void await_a_worker(void)
{
    pthread_t worker;
    REQUIRE(pthread_create(&worker, NULL, record_in_a_workers_child, NULL) == 0 &&
            pthread_join(worker, NULL) == 0);
}

static void fork_beside_a_destructor(void)
{
    atexit(await_a_worker);
    jfrc_event_set_periodic(text_type(), 1, count_call, NULL);
}

Test(forks, periodic_functions_stay_ended_in_the_child_of_another_thread)
{
    cr_assert_str_empty(run_host(fork_beside_a_destructor));
    cr_assert_eq(count_files("b.jfr"), 1);
}

Test(forks, periodic_functions_stay_ended_in_the_child_of_a_destructor)
{
    cr_assert_str_empty(run_host(fork_in_a_destructor));
    cr_assert_eq(count_files("b.jfr"), 1);
}

static void fork_a_reporter(int signal JFRC_UNUSED)
{
    int status = -1;
    if (fork() == 0)
        _exit(EXIT_SUCCESS);
    _exit(wait(&status) < 0 || status != 0);
}

static void jump_to_nowhere(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    signal(SIGSEGV, fork_a_reporter);
    void (*volatile nowhere)(void) = (void (*)(void))4096;
    nowhere();
}

Test(forks, a_crash_handler_may_fork_after_a_wild_jump)
{
    cr_assert_str_empty(run_host(jump_to_nowhere));
}

static void expect_no_call(void)
{
    call_count = 0;
    sleep_ms(50);
    REQUIRE(call_count == 0);
}

static void detach_with_a_fork_handler(void)
{
    jfrc_event_set_periodic(text_type(), 1, count_call, NULL);
    pthread_atfork(NULL, NULL, expect_no_call);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    REQUIRE(daemon(1, 1) == 0);
    while (call_count == 0)
        sleep_ms(1);
}

Test(forks, a_daemons_periodic_functions_wait_for_its_fork_handlers)
{
    cr_assert_str_empty(run_host(detach_with_a_fork_handler));
}

/* Those of os/child_stacks.c. */
static size_t count_stack_guards(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t count = 0;
    for (char line[PATH_MAX + 128], *rest; fgets(line, sizeof line, maps);) {
        unsigned long start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        count += end - start == 64 << 10 && strncmp(rest, " ---", 4) == 0;
    }
    fclose(maps);
    return count;
}

static void record_over_and_over(void)
{
    size_t first_count = 0;
    for (int round = 0; round < 100; round++) {
        start((struct jfrc_recording_opts){.path = "a.jfr"});
        commit_range(0, 10);
        REQUIRE(jfrc_stop() == JFRC_OK);
        first_count = round == 10 ? count_stack_guards() : first_count;
    }
    REQUIRE(first_count > 0 && count_stack_guards() < first_count + 10);
}

static void record_in_each_generation(void)
{
    size_t first_count = 0;
    for (int round = 0; round < 30; round++) {
        start((struct jfrc_recording_opts){.path = "a.jfr"});
        REQUIRE(jfrc_stop() == JFRC_OK);
        first_count = round == 10 ? count_stack_guards() : first_count;
        if (fork() != 0)
            _exit(EXIT_SUCCESS);
    }
    REQUIRE(count_stack_guards() < first_count + 10);
}

Test(forks, a_child_reuses_the_stacks_of_our_threads)
{
    cr_assert_str_empty(run_host(record_over_and_over));
    cr_assert_str_empty(run_host(record_in_each_generation));
}

static void fork_while_profiled(void)
{
    personality(UNAME26);
    start((struct jfrc_recording_opts){.cpu_interval_ns = 1000000});
    pid_t child = fork();
    REQUIRE(!are_samples_blocked() && had_samples_blocked == (child == 0));
}

/* It would make it start again. */
Test(forks, on_an_old_kernel_no_sample_comes_during_one)
{
    run_host(fork_while_profiled);
}

static void have_a_handler_await_a_worker(void)
{
    start((struct jfrc_recording_opts){.blackbox = "box"});
    starts_worker = true;
    REQUIRE(fork() >= 0);
}

Test(forks, a_thread_that_an_older_handler_starts_does_not_get_the_parents_recorder)
{
    cr_assert(strstr(run_host(have_a_handler_await_a_worker), "fork handlers have not run yet"));
}

static void *fork_once(void *unused)
{
    pid_t child = fork();
    if (child == 0)
        _exit(EXIT_SUCCESS);
    REQUIRE(waitpid(child, NULL, 0) == child);
    return unused;
}

static void fork_on_many_threads(void)
{
    pthread_t threads[10];
    forks_slowly = true;
    for (size_t i = 0; i < JFRC_COUNT(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, fork_once, NULL) == 0);
    for (size_t i = 0; i < JFRC_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
}

Test(forks, one_that_waits_for_others_for_over_a_second_is_still_guarded)
{
    run_host(fork_on_many_threads);
}

static void *commit_when_wanted(void *unused)
{
    while (during_fork != COMMIT_WANTED)
        sleep_ms(1);
    commit_range(0, 10);
    during_fork = NO_COMMIT;
    return unused;
}

/* NOLINTBEGIN(*vfork*,*Vfork*): programs do so all the same */
static void fork_in_a_borrowing_child(void)
{
    pthread_t thread;
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    during_fork = COMMIT_PLANNED;
    REQUIRE(pthread_create(&thread, NULL, commit_when_wanted, NULL) == 0);
    if (vfork() == 0)
        _exit(fork() < 0);
    pthread_join(thread, NULL);
}
static void detach_a_borrowing_child(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    if (vfork() == 0)
        _exit(daemon(true, true) != 0);
    commit_range(0, 10);
}
/* NOLINTEND(*vfork*,*Vfork*) */

Test(forks, a_child_that_shares_our_memory_takes_no_recording_into_a_daemon)
{
    run_host(detach_a_borrowing_child);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

Test(forks, one_in_a_child_that_shares_our_memory_costs_no_event)
{
    run_host(fork_in_a_borrowing_child);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}
