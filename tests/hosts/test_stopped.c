/* A signal handler keeps a thread inside jfrcore for good, as one does that finds the process exiting. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>

#include "jfr/runtime/recording.h"
#include "os/private_file.h"
#include "tests/hosts/fixture.h"

TestSuite(stopped, .init = enter_directory, .fini = leave_directory);

static _Atomic bool is_stopped;

static void stay(int signal)
{
    (void)signal;
    for (is_stopped = true; is_stopped;)
        pause();
}

static bool stop_user(int fd, void *user)
{
    (void)fd;
    pthread_kill(*(pthread_t *)user, SIGUSR1);
    while (!is_stopped)
        sleep_ms(1);
    return true;
}

static void *use_a_file(void *unused)
{
    struct jfrc_file file;
    REQUIRE(jfrc_recording_enter() && jfrc_file_open(&file, "regular", O_RDWR | O_CREAT, 0600));
    if (!file.keeper) /* before Linux 5.9, the job would stop with its user */
        raise(SIGUSR1);
    jfrc_file_use(&file, stop_user, &(pthread_t){pthread_self()});
    return unused;
}

static void exit_beside_a_stopped_user(void)
{
    signal(SIGUSR1, stay);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    REQUIRE(pthread_create(&(pthread_t){0}, NULL, use_a_file, NULL) == 0);
    while (!is_stopped)
        sleep_ms(1);
    alarm(20);
}

Test(stopped, exit_does_not_take_the_user_of_a_file_for_a_slow_disk)
{
    run_host(exit_beside_a_stopped_user);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}
