#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/time.h"
#include "tests/api/fixture.h"

TestSuite(recordings, .init = enter_directory, .fini = leave_directory);

static void start(struct jfrc_recording_opts opts)
{
    opts.struct_size = sizeof opts;
    cr_assert_eq(jfrc_start(&opts), JFRC_OK);
}

static off_t size_of(const char *path)
{
    struct stat file;
    cr_assert_eq(stat(path, &file), 0);
    return file.st_size;
}

Test(recordings, dumps_grow_and_nothing_is_left_behind)
{
    numbered_commit(-1);
    for (int round = 0; round < 2; round++) {
        start((struct jfrc_recording_opts){.path = "a.jfr", .repository = "chunks"});
        commit_range(0, 10);
        cr_assert_eq(jfrc_dump("early.jfr"), JFRC_OK);
        cr_assert_eq(jfrc_rotate(), JFRC_OK);
        commit_range(10, 20);
        cr_assert_eq(count_files("chunks/*/*.jfr"), 3);
        cr_assert(chdir("chunks") == 0 && jfrc_stop() == JFRC_OK && chdir("..") == 0);
        cr_assert(expect_run_up_to("early.jfr", 10) == 0 && expect_run_up_to("a.jfr", 20) == 0);
        cr_assert(count_files("chunks/*") == 0 && count_files("*") == 3 && !jfrc_is_recording());
    }
}

Test(recordings, misuse_gives_a_status_and_a_message)
{
    cr_redirect_stderr();
    cr_assert(jfrc_stop() == JFRC_ERROR_STATE && jfrc_rotate() == JFRC_ERROR_STATE &&
              jfrc_dump("a") == JFRC_ERROR_STATE);
    cr_assert(jfrc_start_file("absent/a.jfr") == JFRC_ERROR_IO && jfrc_start_file(".") == JFRC_ERROR_IO);
    cr_assert_eq(jfrc_start(&(struct jfrc_recording_opts){0}), JFRC_ERROR_ARGUMENT);
    cr_assert_eq(jfrc_start(NULL), JFRC_OK);
    cr_assert_eq(jfrc_start(NULL), JFRC_ERROR_STATE);
    cr_assert_eq(jfrc_dump(NULL), JFRC_ERROR_ARGUMENT);
    cr_assert(jfrc_stop() == JFRC_OK && count_files("*") == 0);
    const char *messages = logged();
    cr_assert(strstr(messages, "cannot stop: jfrc_start() has no recording running\n"));
    cr_assert(strstr(messages, "cannot write absent/a.jfr: No such file or directory\n"));
    cr_assert(strstr(messages, "cannot start a recording: one is running\n"));
}

Test(recordings, a_stop_that_cannot_write_loses_nothing)
{
    cr_redirect_stderr();
    mkdir("gone", 0700);
    start((struct jfrc_recording_opts){.path = "gone/a.jfr", .in_memory = true});
    commit_range(0, 10);
    rmdir("gone");
    cr_assert(jfrc_stop() == JFRC_ERROR_IO && jfrc_is_recording());
    cr_assert(jfrc_dump("b.jfr") == JFRC_OK && jfrc_stop() == JFRC_OK);
    cr_assert_eq(expect_run_up_to("b.jfr", 10), 0);
}

Test(recordings, in_memory_each_dump_has_the_newest)
{
    start((struct jfrc_recording_opts){.in_memory = true, .memory_bytes = 256 << 10});
    commit_range(0, 10);
    cr_assert_eq(count_files("*"), 0);
    jfrc_dump("a.jfr");
    commit_range(10, 20);
    jfrc_dump("a.jfr");
    cr_assert_eq(expect_run_up_to("a.jfr", 20), 0);
    commit_range(20, 100000);
    jfrc_dump("a.jfr");
    cr_assert_gt(expect_run_up_to("a.jfr", 100000), 20);
    cr_assert(size_of("a.jfr") > 200 << 10 && size_of("a.jfr") < 300 << 10);
}

Test(recordings, the_size_limit_rotates_and_deletes_the_oldest)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .max_size_bytes = 400 << 10});
    for (int32_t from = 0; from < 100000; from += 10000) {
        commit_range(from, from + 10000);
        while (count_files("*/*.jfr") == 0 || (from == 0 && count_files("*/00000001.jfr") == 0))
            sleep_ms(10);
        jfrc_rotate();
    }
    jfrc_stop();
    cr_assert_gt(expect_run_up_to("a.jfr", 100000), 0);
    cr_assert(size_of("a.jfr") > 200 << 10 && size_of("a.jfr") <= 400 << 10);
}

Test(recordings, the_age_limit_deletes_the_oldest)
{
    enum {
        AGE_MS = 500
    };
    for (bool is_too_slow = true; is_too_slow;) {
        start((struct jfrc_recording_opts){.path = "a.jfr", .max_age_ms = AGE_MS});
        commit_range(0, 10);
        jfrc_rotate();
        glob_t old = {0}; /* the first chunk may have ended before the events came */
        glob("*/0*.jfr", 0, NULL, &old);
        for (size_t i = 0; i < old.gl_pathc; i++) {
            while (access(old.gl_pathv[i], F_OK) == 0)
                sleep_ms(10);
        }
        globfree(&old);
        uint64_t commit_ns = jfrc_monotonic_ns();
        commit_range(10, 11);
        jfrc_stop();
        /* Then the last event has rightly gone as well. */
        is_too_slow = jfrc_monotonic_ns() - commit_ns > AGE_MS * JFRC_NS_PER_MS &&
                      read_events("a.jfr", "test.Numbered").count == 0;
    }
    cr_assert_eq(expect_run_up_to("a.jfr", 11), 10);
}
