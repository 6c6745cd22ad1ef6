/* The host's descriptors are its own. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>

#include "jfr/blackbox/names.h"
#include "os/private_file.h"
#include "os/system_files.h"
#include "os/thread.h"
#include "tests/hosts/fixture.h"

TestSuite(descriptors, .init = enter_directory, .fini = leave_directory);

enum {
    DESCRIPTORS = 1024
};

static void keep_none_in_the_hosts_table(void)
{
    size_t before = count_files("/proc/self/fd/*");
    start((struct jfrc_recording_opts){.path = "a.jfr", .blackbox = "box"});
    commit_range(0, 10);
    REQUIRE(jfrc_rotate() == JFRC_OK && count_files("/proc/self/fd/*") == before);
}

Test(descriptors, none_of_ours_is_in_the_hosts_table)
{
    cr_assert_str_empty(run_host(keep_none_in_the_hosts_table));
}

/* A descriptor that we had there for a moment could be closed, and become the host's, before we close it. */
static void fill_the_table(void)
{
    char text[8];
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}) == 0);
    while (dup(STDERR_FILENO) >= 0)
        continue;
    REQUIRE(jfrc_file_read("/proc/self/cmdline", text, sizeof text) > 0);
}

Test(descriptors, the_kernels_files_are_read_outside_the_hosts_table_too)
{
    run_host(fill_the_table);
}

static void exit_with_a_full_table(void)
{
    start((struct jfrc_recording_opts){.blackbox = "box"});
    REQUIRE(jfrc_stop() == JFRC_OK);
    fill_the_table();
}

Test(descriptors, so_is_the_note_of_a_black_box_written)
{
    run_host(exit_with_a_full_table);
    cr_assert(count_files("box/*" JFRC_NOTE_SUFFIX) == 1 && count_files("box/*") == 1);
}

/* A thread inherits its timer slack, which thus tells who has started it and lent it a table. */
enum {
    MARKED_SLACK_NS = 12345
};

static bool has_marked_slack(void *unused)
{
    (void)unused;
    return prctl(PR_GET_TIMERSLACK) == MARKED_SLACK_NS;
}

static void *lend_table(void *has_lent)
{
    prctl(PR_SET_TIMERSLACK, MARKED_SLACK_NS);
    *(bool *)has_lent = jfrc_with_private_files(has_marked_slack, NULL);
    return NULL;
}

static bool a_thread_of_ours_lends_its_table(void)
{
    pthread_t thread;
    bool has_lent = false;
    REQUIRE(jfrc_start_thread(&thread, "jfrcore-test", lend_table, &has_lent) == 0);
    pthread_join(thread, NULL);
    return has_lent;
}

static void copy_none(void)
{
    REQUIRE(a_thread_of_ours_lends_its_table());
    start((struct jfrc_recording_opts){0});
    REQUIRE(!a_thread_of_ours_lends_its_table());
    prctl(PR_SET_TIMERSLACK, MARKED_SLACK_NS);
    REQUIRE(jfrc_with_private_files(has_marked_slack, NULL) &&
            !jfrc_with_system_files(has_marked_slack, NULL));
}

/* A copy would keep a file locked, or in an epoll set, after the host has closed it. */
Test(descriptors, during_a_recording_our_threads_never_copy_the_hosts)
{
    run_host(copy_none);
}

/* Every number becomes the database's, also the standard ones and the high ones. */
static void take_every_descriptor(void)
{
    static char large[20 << 20];
    memset(large, 'x', sizeof large - 1);
    for (int fd = 0; fd < STDERR_FILENO; fd++)
        close(fd);
    start((struct jfrc_recording_opts){.path = "a.jfr", .blackbox = "box"});
    REQUIRE(fcntl(STDIN_FILENO, F_GETFD) < 0 && fcntl(STDOUT_FILENO, F_GETFD) < 0);
    commit_range(0, 10);
    int database = open("database", O_RDWR | O_CREAT, 0600);
    for (int fd = STDERR_FILENO; fd < DESCRIPTORS - 8; fd++)
        dup2(database, fd);
    text_commit(large);  /* for which the black box grows */
    text_commit("\xff"); /* of which there is a warning */
    commit_range(10, 20);
    REQUIRE(jfrc_stop() == JFRC_OK);
    for (int fd = STDERR_FILENO; fd < DESCRIPTORS - 8; fd++)
        REQUIRE(lseek(fd, 0, SEEK_END) == 0);
}

Test(descriptors, a_host_that_takes_them_all_loses_nothing)
{
    run_host(take_every_descriptor);
    cr_assert(expect_run_up_to("a.jfr", 20) == 0 && read_events("a.jfr", "test.Text").count == 2);
}

Test(descriptors, without_private_tables_they_are_checked_and_opened_again)
{
    jfrc_files_force_sharing();
    run_host(take_every_descriptor);
    cr_assert(expect_run_up_to("a.jfr", 20) == 0 && read_events("a.jfr", "jdk.DataLoss").count > 0);
}

static void reuse_standard_error_for_a_pipe(void)
{
    for (int flags = 0; flags <= O_CLOEXEC; flags += O_CLOEXEC) {
        int ends[2];
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        REQUIRE(fcntl(STDIN_FILENO, F_GETFD) >= 0 || open("/dev/null", O_RDONLY) == STDIN_FILENO);
        REQUIRE(pipe2(ends, flags | O_NONBLOCK) == 0 && ends[1] == STDERR_FILENO);
        REQUIRE(jfrc_dump("a.jfr") == JFRC_ERROR_STATE && read(ends[0], &(char){0}, 1) < 0);
    }
}

Test(descriptors, no_message_goes_into_the_hosts_own_pipe)
{
    run_host(reuse_standard_error_for_a_pipe);
}

static void expect_no_message(void)
{
    REQUIRE(jfrc_dump("a.jfr") == JFRC_ERROR_STATE && lseek(STDERR_FILENO, 0, SEEK_END) == 0);
}

static void reuse_standard_error_for_data(void)
{
    close(STDERR_FILENO);
    REQUIRE(open("data", O_RDWR | O_CREAT, 0600) == STDERR_FILENO);
    expect_no_message();
    close(STDOUT_FILENO);
    REQUIRE(open("data", O_RDONLY) == STDOUT_FILENO);
    expect_no_message();
    REQUIRE(close(STDOUT_FILENO) == 0 && unlink("data") == 0);
    expect_no_message();
}

Test(descriptors, no_message_goes_into_a_file_that_the_host_reads)
{
    run_host(reuse_standard_error_for_data);
}

static void warn_in_the_background(void)
{
    int terminal = posix_openpt(O_RDWR), status = -1;
    struct termios modes;
    REQUIRE(setsid() > 0 && unlockpt(terminal) == 0);
    int own = open(ptsname(terminal), O_RDWR); /* which becomes the session's */
    REQUIRE(tcgetattr(own, &modes) == 0);
    modes.c_lflag |= TOSTOP;
    REQUIRE(tcsetattr(own, TCSANOW, &modes) == 0);
    pid_t job = fork();
    if (job == 0) {
        signal(SIGTTOU, SIG_DFL);
        _exit(setpgid(0, 0) != 0 || dup2(own, STDOUT_FILENO) < 0 || dup2(own, STDERR_FILENO) < 0 ||
              jfrc_dump("a.jfr") != JFRC_ERROR_STATE);
    }
    waitpid(job, &status, WUNTRACED);
    if (WIFSTOPPED(status))
        kill(job, SIGKILL);
    REQUIRE(status == 0 && read(terminal, &(char){0}, 1) == 1);
    signal(SIGHUP, SIG_IGN); /* as the terminal closes */
}

Test(descriptors, a_message_stops_no_job_in_the_background)
{
    if (access("/dev/ptmx", R_OK | W_OK) != 0)
        cr_skip_test("there are no terminals");
    run_host(warn_in_the_background);
}

static void write_to_broken_pipes(void)
{
    signal(SIGPIPE, SIG_DFL);
    int ends[2];
    REQUIRE(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && close(ends[0]) == 0);
    start((struct jfrc_recording_opts){0});
    commit_range(0, 100000);
    REQUIRE(mkfifo("pipe", 0600) == 0);
    if (fork() == 0)
        _exit(read(open("pipe", O_RDONLY), ends, 1) != 1);
    REQUIRE(jfrc_dump("pipe") == JFRC_ERROR_IO && jfrc_dump("a.jfr") == JFRC_OK);
}

Test(descriptors, a_pipe_without_a_reader_is_an_error_and_no_signal)
{
    run_host(write_to_broken_pipes);
    jfrc_files_force_sharing();
    unlink("pipe");
    run_host(write_to_broken_pipes);
}

static void record_under_a_strict_umask(void)
{
    REQUIRE(chmod(".", 0777) == 0 && (geteuid() != 0 || setuid(65534) == 0));
    umask(0177);
    start((struct jfrc_recording_opts){.path = "a.jfr", .blackbox = "var/box"});
    commit_range(0, 10);
}

Test(descriptors, our_folders_can_be_entered_under_a_strict_umask)
{
    cr_assert_str_empty(run_host(record_under_a_strict_umask));
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void change_user(void)
{
    umask(0);
    REQUIRE(chmod(".", 0777) == 0);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    jfrc_rotate();
    commit_range(10, 20);
    REQUIRE(setgid(65534) == 0 && setuid(65534) == 0);
    commit_range(20, 30);
    jfrc_rotate();
    commit_range(30, 40);
}

static void close_all_and_change_user(void)
{
    umask(022);
    REQUIRE(chmod(".", 0777) == 0 && mkdir("chunks", 0777) == 0 && chmod("chunks", 0777) == 0);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++)
        close(fd);
    REQUIRE(setgid(65534) == 0 && setuid(65534) == 0);
    while (count_files("chunks/*/*.jfr") == 0) /* those of root cannot be listed */
        sleep_ms(10);
    commit_range(0, 10);
}

Test(descriptors, without_private_tables_a_new_user_gets_a_new_chunk)
{
    if (geteuid() != 0)
        cr_skip_test("needs root");
    jfrc_files_force_sharing();
    run_host(close_all_and_change_user);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void move_the_chunk_and_close_all(void)
{
    glob_t chunks;
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    REQUIRE(glob("chunks/*/*.jfr", 0, NULL, &chunks) == 0 && rename(chunks.gl_pathv[0], "moved") == 0);
    globfree(&chunks);
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++)
        close(fd);
    while (count_files("chunks/*/*1.jfr") == 0)
        sleep_ms(10);
    commit_range(0, 10);
}

Test(descriptors, without_private_tables_a_chunk_that_cannot_be_opened_again_is_followed_by_another)
{
    jfrc_files_force_sharing();
    run_host(move_the_chunk_and_close_all);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

Test(descriptors, a_recording_goes_on_under_another_user)
{
    if (geteuid() != 0)
        cr_skip_test("needs root");
    cr_assert(strstr(run_host(change_user), "the process has changed its user"));
    cr_assert_eq(expect_run_up_to("a.jfr", 40), 0);
}
