/* Forks, exits and signals. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/api/fixture.h"

JFRC_EVENT(text, "test.Text", NULL, NULL, NULL, (string, value, NULL))

TestSuite(process, .init = enter_directory, .fini = leave_directory);

static void expect_success(pid_t child)
{
    int status;
    cr_assert(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0,
              "status %x", status);
}

static _Atomic bool must_stop;

static void *write_until_stopped(void *unused)
{
    (void)unused;
    for (int i = 0; !must_stop; i++) {
        text_commit("from another thread");
        if (i % 1000 == 0)
            sleep_ms(1);
    }
    return NULL;
}

/* The sanitizers do not support new threads in the child of a process that has some. */
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
Test(process, a_forked_child_has_no_recording_and_may_start_its_own)
{
    jfrc_start_file("parent.jfr");
    pthread_t busy;
    pthread_create(&busy, NULL, write_until_stopped, NULL);
    for (int32_t round = 0; round < 20; round++) {
        numbered_commit(round);
        pid_t child = fork();
        if (child == 0) {
            bool was_idle = !jfrc_is_recording() && !numbered_enabled();
            numbered_commit(-1);
            if (round % 2 && jfrc_start_file("child.jfr") == JFRC_OK)
                commit_range(0, 1000);
            exit(!was_idle);
        }
        expect_success(child);
    }
    must_stop = true;
    pthread_join(busy, NULL);
    cr_assert_eq(count_files("parent.jfr"), 0, "a child's exit must not end the parent's recording");
    jfrc_stop();
    cr_assert(expect_run_up_to("parent.jfr", 20) == 0 && expect_run_up_to("child.jfr", 1000) == 0);
    cr_assert_neq(get_integer(read_events("child.jfr", "test.Numbered").at[0], "eventThread.osThreadId"),
                  gettid());
}

Test(process, exit_writes_the_file_while_threads_still_record)
{
    pid_t child = fork();
    if (child == 0) {
        jfrc_start_file("a.jfr");
        pthread_t busy;
        pthread_create(&busy, NULL, write_until_stopped, NULL);
        commit_range(0, 50000);
        exit(0);
    }
    expect_success(child);
    cr_assert(expect_run_up_to("a.jfr", 50000) == 0 && count_files("*") == 1);
}
#endif

static void commit_at_exit(void *number)
{
    numbered_commit((int32_t)(intptr_t)number);
}

static pthread_key_t late_key;

static void *commit_and_exit(void *number)
{
    pthread_setname_np(pthread_self(), "short-lived");
    commit_at_exit(number);
    pthread_setspecific(late_key, (char *)number + 1);
    return NULL;
}

Test(process, a_thread_hands_its_events_back_also_those_from_destructors)
{
    jfrc_start_file("a.jfr");
    numbered_commit(0); /* so that the library's key comes before ours */
    pthread_key_create(&late_key, commit_at_exit);
    for (intptr_t number = 1; number < 200; number += 2) {
        pthread_t thread;
        pthread_create(&thread, NULL, commit_and_exit, (void *)number);
        pthread_join(thread, NULL);
    }
    jfrc_stop();
    struct events events = read_events("a.jfr", "test.Numbered");
    cr_assert_eq(events.count, 201);
    for (size_t i = 0; i < events.count; i++)
        cr_assert_eq(strcmp(get_text(events.at[i], "eventThread.osName"), "short-lived") == 0,
                     get_integer(events.at[i], "number") > 0);
}

static char *guarded_text;
static volatile sig_atomic_t handled_count, busy_count;

static void commit_in_handler(int signal)
{
    struct jfrc_arg arg = jfrc_arg_integer(handled_count - busy_count);
    busy_count += jfrc_event_commit(numbered_type(), 0, &arg, 1) ==
                  JFRC_ERROR_BUSY; /* NOLINT(bugprone-signal-handler) */
    handled_count++;
    if (signal == SIGSEGV)
        mprotect(guarded_text, 1, PROT_READ);
}

Test(process, a_handler_that_interrupts_a_commit_is_refused_and_counted)
{
    cr_redirect_stderr();
    jfrc_start_file("a.jfr");
    guarded_text = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(guarded_text, "outer", sizeof "outer");
    mprotect(guarded_text, 1, PROT_NONE);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = commit_in_handler}, NULL);
    cr_assert_eq(jfrc_event_commit(text_type(), 0, &(struct jfrc_arg){{.text = guarded_text}, 5}, 1),
                 JFRC_OK);
    jfrc_stop();

    cr_assert(handled_count == 1 && busy_count == 1);
    cr_assert_str_eq(get_text(read_events("a.jfr", "test.Text").at[0], "value"), "outer");
    cr_assert(read_events("a.jfr", "test.Numbered").count == 0 &&
              read_events("a.jfr", "jdk.DataLoss").count == 1);
    cr_assert(strstr(logged(),
                     "test.Numbered: an event was dropped, because its signal handler interrupted jfrcore"));
}

#ifndef __SANITIZE_THREAD__ /* which holds signals back for its own safe points */
static void *send_signals(void *target)
{
    for (; !must_stop; usleep(20))
        pthread_kill(*(pthread_t *)target, SIGUSR1);
    return NULL;
}

Test(process, handlers_may_commit_at_any_moment)
{
    cr_redirect_stderr();
    jfrc_start_file("a.jfr");
    cr_assert_eq(jfrc_thread_prepare(), JFRC_OK);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = commit_in_handler, .sa_flags = SA_RESTART}, NULL);
    pthread_t self = pthread_self(), sender;
    pthread_create(&sender, NULL, send_signals, &self);
    size_t outer_count = 0;
    for (; handled_count < 3000; outer_count++) {
        errno = EDOM;
        text_commit("outer");
        if (errno != EDOM)
            cr_assert_fail("errno was changed");
        for (volatile int pause = 0; pause < 1000; pause++)
            continue;
    }
    must_stop = true;
    pthread_join(sender, NULL);
    signal(SIGUSR1, SIG_IGN);
    jfrc_stop();
    cr_assert_eq(expect_run_up_to("a.jfr", handled_count - busy_count), 0);
    cr_assert_eq(read_events("a.jfr", "test.Text").count, outer_count);
}
#endif

/* ThreadSanitizer has one list of descriptors for all threads. */
Test(process, our_lowest_descriptor_is_not_taken_for_standard_input)
{
    struct jfrc_recording_opts opts = {.struct_size = sizeof opts, .wall_interval_ns = 1000000};
    cr_assert_eq(jfrc_start(&opts), JFRC_OK);
    for (int i = 0; i < 50; i++) {
        close(STDIN_FILENO);
        cr_assert_eq(open("/dev/null", O_RDONLY), STDIN_FILENO);
        sleep_ms(2);
    }
    cr_assert_eq(jfrc_stop(), JFRC_OK);
}
