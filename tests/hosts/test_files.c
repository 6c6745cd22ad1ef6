/* What is left of a recording when a file, a descriptor or a mapping cannot be had. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "buffers/queue.h"
#include "jfr/blackbox/life.h"
#include "jfr/blackbox/retention.h"
#include "jfr/runtime/destination.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/recording.h"
#include "os/lock.h"
#include "os/private_file.h"
#include "tests/hosts/fixture.h"

TestSuite(files, .init = enter_directory, .fini = leave_directory);

/* As a container's first process saves its file under `jfrc record`. */
static void fail_to_save(void)
{
    REQUIRE(mkdir("out", 0700) == 0);
    start((struct jfrc_recording_opts){.path = "out/a.jfr"});
    commit_range(0, 10);
    REQUIRE(rmdir("out") == 0 && jfrc_recording_enter());
    REQUIRE(jfrc_recording_leave(jfrc_recording_write()) == JFRC_ERROR_IO && mkdir("out", 0700) == 0);
}

Test(files, one_that_could_not_be_saved_is_written_at_exit)
{
    run_host(fail_to_save);
    cr_assert_eq(expect_run_up_to("out/a.jfr", 10), 0);
}

static void fail_to_stop(void)
{
    REQUIRE(mkdir("out", 0700) == 0);
    start((struct jfrc_recording_opts){.path = "out/a.jfr"});
    commit_range(0, 10);
    REQUIRE(rmdir("out") == 0 && jfrc_stop() == JFRC_ERROR_IO);
}

Test(files, after_a_stop_that_failed_the_chunks_outlive_the_process)
{
    cr_assert(strstr(run_host(fail_to_stop), "the recording is in "));
    cr_assert_gt(count_files("chunks/*/*.jfr"), 0);
}

static void fail_to_stop_and_dump(void)
{
    fail_to_stop();
    REQUIRE(jfrc_dump("b.jfr") == JFRC_OK);
}

Test(files, unless_a_dump_has_made_up_for_it)
{
    run_host(fail_to_stop_and_dump);
    cr_assert(expect_run_up_to("b.jfr", 10) == 0 && count_files("chunks/*") == 0);
}

static void fail_to_map_a_chunk(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .in_memory = true});
    commit_range(0, 10);
    REQUIRE(jfrc_recording_enter() && jfrc_recording_switch_output(true));
    jfrc_file_close(&jfrc_recording.repository.open->memory);
    jfrc_recording_switch_output(false);
    jfrc_recording_leave(JFRC_OK);
    commit_range(10, 20);
    REQUIRE(jfrc_stop() == JFRC_OK);
}

Test(files, a_chunk_that_cannot_be_kept_in_memory_costs_no_other)
{
    cr_assert(strstr(run_host(fail_to_map_a_chunk), "its events are lost"));
    cr_assert_eq(expect_run_up_to("a.jfr", 20), 10);
}

static void exit_under_a_lock_with_one_descriptor(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    jfrc_rotate();
    commit_range(10, 20);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    int last = -1;
    for (int fd; (fd = dup(STDERR_FILENO)) >= 0;)
        last = fd;
    close(last);
    jfrc_lock(&jfrc_process()->pool->lock);
}

Test(files, chunks_that_a_crash_dump_cannot_open_are_told_of_and_stay)
{
    cr_assert(strstr(run_host(exit_under_a_lock_with_one_descriptor), "chunks are missing from "));
    cr_assert_eq(count_files("chunks/*/*.jfr"), 2);
}

static void open_a_box_and_end(void)
{
    start((struct jfrc_recording_opts){.blackbox = "box"});
    REQUIRE(count_files("box/*.life") == JFRC_MAX_NOTES);
}

Test(files, notes_of_short_lives_do_not_pile_up)
{
    cr_assert_eq(mkdir("box", 0700), 0);
    for (unsigned pid = 1; pid <= 3 * JFRC_MAX_NOTES; pid++) {
        char path[64];
        snprintf(path, sizeof path, "box/jfrcore-%u-abcdef.life", pid);
        cr_assert(
            jfrc_life_write_note(path, &(struct jfrc_life_record){.pid = pid, .state = JFRC_LIFE_EXITED}));
    }
    run_host(open_a_box_and_end);
}

static bool reuses_the_number;
static const char *descriptors_path = "/dev/fd/50";

static void record_to_a_descriptor(void)
{
    REQUIRE(dup2(open("a.jfr", O_WRONLY | O_CREAT, 0600), 50) == 50);
    start((struct jfrc_recording_opts){.path = descriptors_path});
    commit_range(0, 10);
    REQUIRE(!reuses_the_number || dup2(open("database", O_RDWR | O_CREAT, 0600), 50) == 50);
}

static void check_a_descriptors_path(void)
{
    cr_assert_str_empty(run_host(record_to_a_descriptor));
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
    reuses_the_number = true;
    const char *errors = run_host(record_to_a_descriptor);
    struct stat database;
    cr_assert(stat("database", &database) == 0 && database.st_size == 0);
    cr_assert(strstr(errors, "to another file") && count_files("chunks/*/*.jfr") > 0);
}

Test(files, a_path_that_names_a_descriptor_does_not_follow_its_number)
{
    check_a_descriptors_path();
}

Test(files, nor_does_a_link_to_such_a_path)
{
    cr_assert_eq(symlink(descriptors_path, "link.jfr"), 0);
    descriptors_path = "link.jfr";
    check_a_descriptors_path();
}

/* A number that is free at the check may be any file's by the time that it is opened. */
Test(files, a_closed_descriptor_is_given_up_but_not_a_missing_file)
{
    struct stat earlier;
    cr_assert(dup2(open("a.jfr", O_WRONLY | O_CREAT, 0600), 50) == 50 && fstat(50, &earlier) == 0);
    cr_assert_eq(symlink("/proc/self/fd/50", "link.jfr"), 0);
    cr_assert_eq(symlink("../../../../../../../../../dev/fd/50", "relative.jfr"), 0);
    cr_assert_eq(symlink("link.jfr", "chain.jfr"), 0);
    const char *const paths[] = {"/dev/fd/50",   "/proc/self/fd/50", "link.jfr",
                                 "relative.jfr", "//dev/./fd/50",    "chain.jfr"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        cr_assert_not(jfrc_destination_has_strayed(paths[i], &earlier), "%s", paths[i]);
    close(50);
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        cr_assert(jfrc_destination_has_strayed(paths[i], &earlier), "%s", paths[i]);
    cr_assert_not(jfrc_destination_has_strayed("/proc/self/cwd/50", &earlier));
    cr_assert_not(jfrc_destination_has_strayed("/dev/fd/50/missing.jfr", &earlier));
}

static _Atomic bool is_stuck;

/* As the sampler's listing of new threads is, when exit() has interrupted malloc(). */
static bool be_stuck(int fd, void *unused)
{
    (void)fd, (void)unused;
    for (is_stuck = true; is_stuck;)
        pause();
    return true;
}

static void *get_stuck_in_a_folder(void *unused)
{
    struct jfrc_file folder;
    REQUIRE(jfrc_recording_enter() && jfrc_file_open(&folder, "/proc/self/task", O_RDONLY, 0));
    jfrc_file_use(&folder, be_stuck, NULL);
    return unused;
}

static void exit_beside_a_stuck_job(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    REQUIRE(pthread_create(&(pthread_t){0}, NULL, get_stuck_in_a_folder, NULL) == 0);
    while (!is_stuck)
        sleep_ms(1);
    alarm(30);
}

Test(files, exit_does_not_take_a_stuck_job_for_a_slow_disk)
{
    run_host(exit_beside_a_stuck_job);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void end_at_once(void)
{
    _exit(EXIT_SUCCESS);
}

static void record_through_a_link(void)
{
    REQUIRE(symlink("real.jfr", "a.jfr") == 0 && atexit(end_at_once) == 0);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
}

Test(files, one_behind_a_link_is_written_before_earlier_exit_functions)
{
    cr_assert_str_empty(run_host(record_through_a_link));
    cr_assert_eq(expect_run_up_to("real.jfr", 10), 0);
}

static void dump_to_a_long_name(void)
{
    char name[NAME_MAX + 1] = "";
    start((struct jfrc_recording_opts){0});
    commit_range(0, 10);
    REQUIRE(jfrc_dump(memset(name, 'a', NAME_MAX)) == JFRC_OK && rename(name, "a.jfr") == 0);
}

Test(files, a_name_may_be_as_long_as_linux_allows)
{
    run_host(dump_to_a_long_name);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}
