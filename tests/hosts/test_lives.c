/* Threads and processes begin and end as they would without the library. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "buffers/queue.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/repository.h"
#include "os/lock.h"
#include "os/system_files.h"
#include "os/thread.h"
#include "tests/hosts/fixture.h"

TestSuite(lives, .init = enter_directory, .fini = leave_directory);

static void *call_everything_while_cancelled(void *has_finished)
{
    pthread_cancel(pthread_self());
    start((struct jfrc_recording_opts){.path = "a.jfr", .blackbox = "box"});
    jfrc_event_set_stack_trace(numbered_type(), true);
    commit_range(0, 10);
    text_commit("\xff");
    jfrc_thread_prepare();
    jfrc_rotate();
    jfrc_dump("b.jfr");
    jfrc_stop();
    jfrc_stop();
    *(bool *)has_finished = true;
    pthread_testcancel();
    return NULL;
}

static void cancel_a_thread(void)
{
    pthread_t thread;
    bool has_finished = false;
    void *result;
    pthread_create(&thread, NULL, call_everything_while_cancelled, &has_finished);
    REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && has_finished);
}

Test(lives, no_call_is_a_cancellation_point)
{
    run_host(cancel_a_thread);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void *take_three(void *count, uint64_t *size_bytes)
{
    *size_bytes = 1;
    return ++*(int *)count <= 3 ? count : NULL;
}

static void be_cancellable(void *context, void *job)
{
    (void)context, (void)job;
    pthread_testcancel();
}

static void *read_while_cancelled(void *count)
{
    pthread_cancel(pthread_self());
    jfrc_pipeline_run(&(struct jfrc_pipeline){sizeof(struct jfrc_pipeline), 1, count, take_three,
                                              be_cancellable, be_cancellable});
    pthread_testcancel();
    return NULL;
}

static void cancel_a_reader(void)
{
    pthread_t thread;
    int count = 0;
    void *result;
    pthread_create(&thread, NULL, read_while_cancelled, &count);
    REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && count == 4);
}

Test(lives, nor_is_a_pipeline_whose_helpers_use_the_callers_stack)
{
    run_host(cancel_a_reader);
}

static void *note_surroundings(void *folder)
{
    pthread_attr_t attributes;
    size_t bytes = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    *(const char **)folder = bytes >= 1 << 20 ? jfrc_temporary_directory() : "";
    return NULL;
}

static void change_the_surroundings(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
    REQUIRE(pthread_setattr_default_np(&attributes) == 0);
    setenv("TMPDIR", "early", 1);
    start((struct jfrc_recording_opts){.blackbox = "box"});
    setenv("TMPDIR", "late", 1);
    pthread_t thread;
    const char *folder = "";
    REQUIRE(jfrc_start_thread(&thread, "jfrcore-test", note_surroundings, (void *)&folder) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0 && strcmp(folder, "early") == 0);
}

Test(lives, our_threads_have_a_stack_that_is_large_enough_and_read_no_variable)
{
    run_host(change_the_surroundings);
}

static void commit_one(void *unused)
{
    (void)unused;
    text_commit("periodic");
}

static void stop_and_be_alone(void)
{
    size_t before = count_threads(); /* an emulator has one of its own */
    jfrc_event_set_periodic(text_type(), 1, commit_one, NULL);
    for (int round = 0; round < 30; round++) {
        start((struct jfrc_recording_opts){0});
        REQUIRE(count_threads() > before && jfrc_stop() == JFRC_OK && count_threads() == before);
    }
}

Test(lives, our_threads_end_with_the_recording)
{
    run_host(stop_and_be_alone);
}

static _Atomic bool is_in_periodic;

static void take_a_while(void *unused)
{
    (void)unused;
    is_in_periodic = true;
    sleep_ms(50);
    is_in_periodic = false;
}

static void destroy_globals(void)
{
    REQUIRE(!is_in_periodic);
}

static void exit_beside_a_periodic_function(void)
{
    atexit(destroy_globals);
    start((struct jfrc_recording_opts){0});
    jfrc_event_set_periodic(text_type(), 1, take_a_while, NULL);
    while (!is_in_periodic)
        sleep_ms(1);
}

Test(lives, a_periodic_function_has_returned_before_globals_are_destroyed)
{
    run_host(exit_beside_a_periodic_function);
}

static void *commit_late(void *unused)
{
    sleep_ms(1200); /* longer than between two looks of the library's */
    commit_range(10, 20);
    return unused;
}

static void end_the_last_thread(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .blackbox = "box"});
    jfrc_event_set_periodic(text_type(), 100, commit_one, NULL);
    commit_range(0, 10);
    pthread_t thread;
    pthread_create(&thread, NULL, commit_late, NULL);
    pthread_exit(NULL);
}

Test(lives, the_process_ends_with_its_own_last_thread)
{
    cr_assert_str_empty(run_host(end_the_last_thread));
    cr_assert(expect_run_up_to("a.jfr", 20) == 0 &&
              count_files("chunks/*") + count_files("box/*.[bc]*") == 0);
}

static void end_by_the_bare_call(void)
{
    int status = 0;
    if (fork() == 0) {
        start((struct jfrc_recording_opts){0});
        atexit(abort);
        syscall(SYS_exit, 7);
    }
    REQUIRE(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 7);
}

Test(lives, the_first_threads_status_is_kept)
{
    run_host(end_by_the_bare_call);
}

static void send_a_blocked_signal(void)
{
    REQUIRE(kill(getpid(), SIGTERM) == 0);
}

static void end_with_blocked_signals(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    sigset_t blocked;
    sigfillset(&blocked);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    send_a_blocked_signal();
    atexit(send_a_blocked_signal);
    pthread_exit(NULL);
}

Test(lives, what_the_last_thread_has_blocked_does_not_kill)
{
    cr_assert_str_empty(run_host(end_with_blocked_signals));
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void look_at_masks(void)
{
    start((struct jfrc_recording_opts){0});
    glob_t threads;
    REQUIRE(glob("/proc/self/task/*/status", 0, NULL, &threads) == 0 && threads.gl_pathc > 2);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char status[4096];
        jfrc_file_read(threads.gl_pathv[i], status, sizeof status);
        uint64_t blocked = strtoull(jfrc_file_field(status, "SigBlk"), NULL, 16) << 1;
        bool is_ours = strncmp(jfrc_file_field(status, "Name"), "jfrcore", strlen("jfrcore")) == 0;
        REQUIRE(!(blocked & (1U << SIGTRAP | 1U << SIGSYS | 1U << SIGSEGV | 1U << SIGBUS)));
        REQUIRE(!is_ours || blocked & 1U << SIGTERM);
    }
}

Test(lives, our_threads_block_no_signal_that_they_may_raise)
{
    run_host(look_at_masks);
}

static void commit_second_ten(void)
{
    commit_range(10, 20);
}

static void leave_at_once(void)
{
    _exit(EXIT_SUCCESS);
}

static void (*late_function)(void);

static void exit_with_a_late_function(void)
{
    atexit(late_function);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
}

Test(lives, the_file_has_what_destructors_commit_and_does_not_wait_for_them)
{
    late_function = commit_second_ten;
    cr_assert_str_empty(run_host(exit_with_a_late_function));
    cr_assert(expect_run_up_to("a.jfr", 20) == 0 && count_files("chunks/*") == 0);
    late_function = leave_at_once;
    run_host(exit_with_a_late_function);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void move_the_file(void)
{
    REQUIRE(rename("a.jfr", "moved.jfr") == 0);
}

static void put_another_in_its_place(void)
{
    move_the_file();
    REQUIRE(creat("a.jfr", 0600) >= 0);
    commit_second_ten();
}

Test(lives, a_destructor_may_take_the_file)
{
    late_function = move_the_file;
    cr_assert_str_empty(run_host(exit_with_a_late_function));
    cr_assert(expect_run_up_to("moved.jfr", 10) == 0 && count_files("a.jfr") + count_files("chunks/*") == 0);
    late_function = put_another_in_its_place;
    cr_assert(strstr(run_host(exit_with_a_late_function), "the recording is in"));
    struct stat file;
    cr_assert(stat("a.jfr", &file) == 0 && file.st_size == 0);
}

static void empty_it_within_a_tick(void)
{
    struct stat file;
    REQUIRE(stat("a.jfr", &file) == 0 && truncate("a.jfr", 0) == 0);
    REQUIRE(utimensat(AT_FDCWD, "a.jfr", (struct timespec[]){file.st_atim, file.st_mtim}, 0) == 0);
    commit_second_ten();
}

Test(lives, a_destructors_change_is_seen_where_the_times_of_files_are_coarse)
{
    late_function = empty_it_within_a_tick;
    cr_assert(strstr(run_host(exit_with_a_late_function), "the recording is in"));
    struct stat file;
    cr_assert(stat("a.jfr", &file) == 0 && file.st_size == 0);
}

Test(lives, a_private_file_is_replaced_by_a_private_one)
{
    umask(022);
    close(creat("a.jfr", 0400));
    late_function = commit_second_ten;
    cr_assert_str_empty(run_host(exit_with_a_late_function));
    struct stat file;
    cr_assert(stat("a.jfr", &file) == 0 && (file.st_mode & 0777) == 0600);
}

/* As from a signal handler that has interrupted a refill. */
static void exit_under_a_lock(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    jfrc_rotate();
    commit_range(10, 20);
    jfrc_lock(&jfrc_process()->pool->lock);
    REQUIRE(jfrc_stop() == JFRC_ERROR_BUSY);
}

Test(lives, an_exit_from_inside_the_library_writes_the_file_and_is_no_crash)
{
    cr_assert_str_eq(run_host(exit_under_a_lock),
                     "[jfrcore][warning] cannot change the recording: the call has interrupted jfrcore\n");
    cr_assert(expect_run_up_to("a.jfr", 20) == 0 && count_files("chunks/*") == 0);
}

static struct jfrc_recording_opts daemons_options;

static void become_a_daemon(void)
{
    start(daemons_options);
    commit_range(0, 10);
    REQUIRE(daemon(0, 1) == 0 && jfrc_is_recording());
    commit_range(10, 20);
}

Test(lives, a_recording_follows_daemon)
{
    for (uint64_t kind = 0; kind < 4; kind++) {
        daemons_options = (struct jfrc_recording_opts){
            .path = "a.jfr", .in_memory = kind & 1, .blackbox = kind & 2 ? "box" : NULL};
        cr_assert_str_empty(run_host(become_a_daemon));
        cr_assert(expect_run_up_to("a.jfr", 20) == 0 &&
                  count_files("chunks/*") + count_files("box/*.[bc]*") == 0);
        struct events events = read_events("a.jfr", "test.Numbered");
        cr_assert_neq(get_integer(events.at[0], "eventThread.osThreadId"),
                      get_integer(events.at[19], "eventThread.osThreadId"));
        unlink("a.jfr");
    }
}

static void detach_by_hand(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    if (fork() != 0)
        _exit(EXIT_SUCCESS);
    REQUIRE(setsid() > 0 && jfrc_rotate() == JFRC_ERROR_STATE);
}

Test(lives, a_child_that_is_left_behind_says_why_it_is_not_recorded)
{
    const char *errors = run_host(detach_by_hand);
    cr_assert(
        strstr(errors, "cannot rotate: the recording has stayed with the process that forked this one"));
    cr_assert(strstr(errors, "this process was not recorded: the recording has stayed"));
}
