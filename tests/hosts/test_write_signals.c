/* The signals that our writes raise, on a thread that has blocked them. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>

#include "jfr_vm.h"
#include "os/lock.h"
#include "os/log.h"
#include "tests/hosts/fixture.h"

TestSuite(write_signals, .init = enter_directory, .fini = leave_directory);

static bool is_pending(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);
}

static void log_to_a_pipe_without_a_reader(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0);
    sigset_t all;
    sigfillset(&all);
    signal(SIGPIPE, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    jfrc_log(JFRC_LOG_ERROR, "to nobody");
    REQUIRE(!is_pending());
    raise(SIGPIPE);
    jfrc_log(JFRC_LOG_ERROR, "to nobody");
    REQUIRE(is_pending());
}

Test(write_signals, ours_do_not_stay_pending_and_the_programs_do)
{
    run_host(log_to_a_pipe_without_a_reader);
}

static void report_to_a_pipe_without_a_reader(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0 && close(ends[0]) == 0);
    signal(SIGPIPE, SIG_DFL);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    pthread_cancel(pthread_self());
    jfr_vm_on_vm_error_report(ends[1]);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &(int){0});
    commit_range(0, 10);
}

Test(write_signals, a_crash_report_raises_none_and_is_no_cancellation_point)
{
    run_host(report_to_a_pipe_without_a_reader);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void end_with_a_full_pipe(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    for (int room = fcntl(ends[1], F_GETPIPE_SZ); room > 0; room--)
        REQUIRE(write(ends[1], "", 1) == 1);
    jfrc_log_last_words("nobody ", "reads this");
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    jfrc_lock(&lock);
    jfrc_log(JFRC_LOG_ERROR, "nor this");
    jfrc_unlock(&lock);
    jfrc_log_expect_unseen_locks();
    jfrc_log(JFRC_LOG_ERROR, "nor this, as in a JVM");
}

Test(write_signals, a_full_standard_error_holds_up_no_end_and_no_lock)
{
    run_host(end_with_a_full_pipe);
}
