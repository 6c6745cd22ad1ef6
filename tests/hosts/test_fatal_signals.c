/* The handlers that a black box installs stand for the default action, and for nothing else. */
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "jfrcore_recover.h"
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
