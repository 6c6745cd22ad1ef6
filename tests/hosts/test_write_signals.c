/* The signals that our writes raise, on a thread that has blocked them. */
#include <signal.h>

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
