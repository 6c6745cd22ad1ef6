/* The handlers that a black box installs stand for the default action, and for nothing else. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "jfr/runtime/process.h"
#include "jfr_vm.h"
#include "jfrcore_recover.h"
#include "os/lock.h"
#include "tests/hosts/fixture.h"

TestSuite(fatal_signals, .init = enter_directory, .fini = leave_directory);

enum {
    NO_NAMESPACE = 77
};

/* Returns the status of `host`, which has a box. */
static int run_with_box(void (*host)(void), bool is_pid_1)
{
    int status;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (fork() == 0) {
        if (is_pid_1 && unshare(CLONE_NEWPID) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0)
            _exit(NO_NAMESPACE);
        if (is_pid_1 && fork() != 0 && wait(&status) > 0)
            _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
        for (int number = 1; number < SIGRTMIN; number++)
            signal(number, SIG_DFL);
        start((struct jfrc_recording_opts){.blackbox = "box"});
        host();
        _exit(EXIT_SUCCESS);
    }
    wait(&status);
    if (WEXITSTATUS(status) == NO_NAMESPACE)
        cr_skip_test("namespaces cannot be made here");
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void note_signal(void *number, const struct jfrc_life *life)
{
    *(int *)number = life->signal;
}

static int noted_signal(void)
{
    int number = -1;
    jfrc_list_lives("box", note_signal, &number);
    return number;
}

static void be_sent_signals_and_abort(void)
{
    for (int round = 0; round < 4; round++) {
        if (fork() == 0)
            _exit(kill(1, round % 2 ? SIGABRT : SIGBUS));
        REQUIRE(wait(NULL) > 0);
    }
    abort();
}

Test(fatal_signals, one_that_pid_1_ignores_is_no_crash)
{
    cr_assert_gt(run_with_box(be_sent_signals_and_abort, true), 128);
    cr_assert_eq(noted_signal(), SIGABRT);
}

static void send_itself_an_abort(void)
{
    REQUIRE(kill(1, SIGABRT) == 0);
}

Test(fatal_signals, nor_is_one_that_it_sends_itself)
{
    cr_assert_eq(run_with_box(send_itself_an_abort, true), 0);
    cr_assert_eq(noted_signal(), 0);
}

#ifdef __x86_64__ /* elsewhere the instruction runs again */
static void hit_a_breakpoint(void)
{
    __asm__ volatile("int3");
}

Test(fatal_signals, pid_1_does_not_run_past_a_breakpoint)
{
    cr_assert_gt(run_with_box(hit_a_breakpoint, true), 128);
    cr_assert_eq(noted_signal(), SIGTRAP);
}
#endif

static void be_aborted_in_sigsuspend(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    kill(getpid(), SIGABRT);
    sigsuspend(&before);
}

Test(fatal_signals, one_that_comes_in_sigsuspend_kills)
{
    cr_assert_eq(run_with_box(be_aborted_in_sigsuspend, false), 128 + SIGABRT);
}

static void (*earlier)(int);

/* The second argument is whatever its register holds. */
static void pass_on(int number)
{
    ((void (*)(int, uintptr_t))(void (*)(void))earlier)(number, 8);
}

static void chain_by_signal(void)
{
    earlier = signal(SIGBUS, pass_on);
    raise(SIGBUS);
}

Test(fatal_signals, a_later_handler_may_pass_on_only_the_number)
{
    cr_assert_eq(run_with_box(chain_by_signal, false), 128 + SIGBUS);
}

static struct sigaction before_reporter;
static volatile int report_count;

static void report_and_pass_on(int number, siginfo_t *info, void *context)
{
    if (++report_count == 2)
        _exit(70);
    before_reporter.sa_sigaction(number, info, context);
}

static void fault_under_a_reporter(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = report_and_pass_on, .sa_flags = SA_SIGINFO},
              &before_reporter);
    *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
}

static void fault_as_under_hotspot(void)
{
    sigaction(SIGXFSZ, &(struct sigaction){.sa_sigaction = report_and_pass_on, .sa_flags = SA_SIGINFO}, NULL);
    fault_under_a_reporter();
}

static void fault_under_a_reporter_of_everything(void)
{
    sigaction(SIGABRT, &(struct sigaction){.sa_sigaction = report_and_pass_on, .sa_flags = SA_SIGINFO}, NULL);
    fault_as_under_hotspot();
}

Test(fatal_signals, only_hotspots_handler_gets_a_fault_twice)
{
    cr_assert_eq(run_with_box(fault_under_a_reporter, false), 128 + SIGSEGV);
    cr_assert_eq(run_with_box(fault_as_under_hotspot, false), 70);
    cr_assert_eq(run_with_box(fault_under_a_reporter_of_everything, false), 128 + SIGSEGV);
}

static void *crash_inside_the_library(void *barrier)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    jfrc_lock(&lock);
    pthread_barrier_wait(barrier);
    jfr_vm_on_vm_shutdown(true, false);
    _exit(EXIT_SUCCESS);
}

static void crash_on_two_threads(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .overflow_blocks = true});
    for (int i = 0; i < 100000; i++)
        text_commit("enough to take a while");
    pthread_t thread;
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    REQUIRE(pthread_create(&thread, NULL, crash_inside_the_library, &barrier) == 0);
    crash_inside_the_library(&barrier);
}

Test(fatal_signals, a_second_crash_waits_for_the_file_of_the_first)
{
    run_host(crash_on_two_threads);
    cr_assert_eq(read_events("a.jfr", "test.Text").count, 100000);
}

static void crash(void *unused)
{
    (void)unused;
    jfr_vm_on_vm_shutdown(true, false);
    exit(EXIT_SUCCESS);
}

/* The events have left the box for the chunk, and no flush has followed. */
static void crash_after_a_drain(void)
{
    commit_range(0, 1000);
    jfrc_recorder_pause(jfrc_process()->recorder, crash, NULL);
}

static enum jfrc_status write_out(void *file, const void *data, size_t size)
{
    return fwrite(data, 1, size, file) == size ? JFRC_OK : JFRC_ERROR_IO;
}

Test(fatal_signals, a_crash_inside_the_library_leaves_the_box_all_its_events)
{
    cr_assert_eq(run_with_box(crash_after_a_drain, false), 0);
    struct jfrc_recover_opts opts = {
        .struct_size = sizeof opts, .write = write_out, .context = fopen("a.jfr", "w")};
    cr_assert(jfrc_recover("box", &opts) == JFRC_OK && fclose(opts.context) == 0);
    cr_assert_eq(read_events("a.jfr", "test.Numbered").count, 1000);
}
