/* A process that looks into its own black box. */
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "buffers/writer.h"
#include "jfr/recorder/recorder.h"
#include "jfr/runtime/threads.h"
#include "tests/blackbox/fixture.h"
#include "tests/file_limit.h"

TestSuite(box, .init = enter_directory, .fini = leave_directory);

static enum jfrc_status start(const char *directory, bool in_memory)
{
    return jfrc_start(&(struct jfrc_recording_opts){
        .struct_size = sizeof(struct jfrc_recording_opts), .blackbox = directory, .in_memory = in_memory});
}

static struct stat box_file(const char *pattern)
{
    glob_t files;
    struct stat file;
    cr_assert(glob(pattern, 0, NULL, &files) == 0 && files.gl_pathc == 1 &&
              stat(files.gl_pathv[0], &file) == 0);
    globfree(&files);
    return file;
}

Test(box, is_private_reserved_and_known_to_be_in_use)
{
    umask(0);
    cr_assert_eq(start("a/b", false), JFRC_OK);
    struct stat file = box_file("a/b/jfrcore-*.box");
    cr_assert((file.st_mode & 0777) == 0600 && (box_file("a/b").st_mode & 0777) == 0700);
    cr_assert(file.st_size >= 16 << 20 && file.st_blocks * 512 >= file.st_size);

    commit_range(0, 1000);
    jfrc_rotate();
    commit_range(1000, 1100);
    jfrc_recorder_flush(jfrc_process()->recorder);
    commit_range(1100, 1200);
    struct outcome outcome = recover("a/b");
    cr_assert(outcome.status == JFRC_OK && outcome.note_counts[JFRC_RECOVERY_RUNNING] == 1, "%s",
              outcome.notes);
    cr_assert_eq(expect_run_up_to(RECOVERED, 1200), 0);
}

Test(box, serves_later_recordings_and_has_nothing_between_them)
{
    cr_redirect_stderr();
    cr_assert_eq(start("box", true), JFRC_OK);
    commit_range(0, 10);
    jfrc_stop();
    cr_assert_eq(recover("box").status, JFRC_ERROR_FORMAT);
    cr_assert_eq(start("elsewhere", true), JFRC_ERROR_STATE);
    cr_assert_eq(start("./box/", true), JFRC_OK);
    commit_range(10, 20);
    cr_assert(recover("box").status == JFRC_OK && expect_run_up_to(RECOVERED, 20) == 10);
    cr_assert(strstr(logged(), "cannot keep a black box in elsewhere: this process has one in /"));
}

Test(box, leaves_out_what_a_muted_writer_commits)
{
    cr_assert_eq(start("box", true), JFRC_OK);
    commit_range(0, 10);
    jfrc_writer_mute(jfrc_this_thread.writer, true);
    commit_range(1000, 3000);
    cr_assert(recover("box").status == JFRC_OK && expect_run_up_to(RECOVERED, 10) == 0);
    jfrc_writer_mute(jfrc_this_thread.writer, false);
    commit_range(10, 20);
    cr_assert(recover("box").status == JFRC_OK && expect_run_up_to(RECOVERED, 20) == 0);
}

Test(box, tells_of_losses_that_no_chunk_has_yet)
{
    cr_assert_eq(start("box", true), JFRC_OK);
    jfrc_pool_add_loss(jfrc_process()->pool, 1234);
    cr_assert_eq(recover("box").status, JFRC_OK);
    struct events losses = read_events(RECOVERED, "jdk.DataLoss");
    cr_assert(losses.count == 1 && get_integer(losses.at[0], "amount") == 1234);
}

Test(box, without_space_is_refused_and_leaves_no_file)
{
    cr_redirect_stderr();
    limit_files(1 << 20);
    cr_assert(start("box", true) == JFRC_ERROR_IO && !jfrc_is_recording() && count_files("box/*") == 0);
    cr_assert_eq(start("", true), JFRC_ERROR_IO);
    limit_files(RLIM_INFINITY);
    cr_assert_eq(start("box", true), JFRC_OK);
    cr_assert(strstr(logged(), "cannot keep a black box in box: File too large\n"));
}

JFRC_EVENT(large, "test.Large", NULL, NULL, NULL, (string, text, NULL))

Test(box, grows_when_it_can_and_else_drops_and_counts)
{
    cr_redirect_stderr();
    static char text[9 << 20];
    memset(text, 'x', sizeof text - 1);
    cr_assert_eq(start("box", true), JFRC_OK);
    off_t reserved = box_file("box/*.box").st_size;
    limit_files((rlim_t)reserved);
    large_commit(text);
    commit_range(0, 10);
    limit_files(RLIM_INFINITY);
    large_commit(text);
    cr_assert(box_file("box/*.box").st_size > reserved && recover("box").status == JFRC_OK);
    cr_assert(read_events(RECOVERED, "test.Large").count == 1 && expect_run_up_to(RECOVERED, 10) == 0);
    cr_assert_geq(get_integer(read_events(RECOVERED, "jdk.DataLoss").at[0], "amount"), (int64_t)sizeof text);
}

#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__) /* which complain at the child's exit */
Test(box, is_not_a_forked_childs_to_remove)
{
    cr_assert_eq(start("box", true), JFRC_OK);
    commit_range(0, 10);
    int status;
    pid_t child = fork();
    if (child == 0) {
        commit_range(50, 60);
        exit(EXIT_SUCCESS);
    }
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    cr_assert(recover("box").status == JFRC_OK && expect_run_up_to(RECOVERED, 10) == 0);
}
#endif

static _Atomic bool must_stop;

static void *come_and_go(void *unused)
{
    while (!must_stop) {
        jfrc_thread_prepare();
        jfrc_thread_exit();
    }
    return unused;
}

Test(box, opens_while_threads_take_and_return_buffers)
{
    pthread_t threads[3];
    cr_assert_eq(jfrc_thread_prepare(), JFRC_OK);
    for (size_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, come_and_go, NULL);
    sleep_ms(5);
    cr_assert_eq(start("box", true), JFRC_OK);
    commit_range(0, 5000);
    must_stop = true;
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    struct outcome outcome = recover("box");
    cr_assert(outcome.status == JFRC_OK && outcome.note_counts[JFRC_RECOVERY_LOSS] == 0, "%s", outcome.notes);
    cr_assert_eq(expect_run_up_to(RECOVERED, 5000), 0);
}

/* For each pool, the form of each part: a Number, a Text, Frames, or a key into the pool of that number. */
Test(box, values_keep_their_released_layout)
{
    static const char *const released[] = {
        "T",   "T",        "T N T N 3 N", "3 T", "5 1 6 N N", "4 1 N",   "1 7 N", "1 1 1 5", "4 1 1 N N N N",
        "N F", "N 4 T 11", "13 12 10 N",  "T N", "N N",       "T 15 16", "T",     "T",       "T",
        "T",   "T",        "T",           "T"};
    for (size_t pool = 0; pool < sizeof released / sizeof *released; pool++) {
        char found[64] = "", *at = found;
        for (const struct jfrc_part *part = jfrc_layouts[pool].parts;
             part < jfrc_layouts[pool].parts + jfrc_layouts[pool].part_count; part++)
            at += part->form == JFRC_PART_KEY ? sprintf(at, " %d", part->target)
                                              : sprintf(at, " %c", "NT?F"[part->form]);
        cr_assert_str_eq(found + 1, released[pool], "pool %zu is now %s", pool, found);
    }
}
