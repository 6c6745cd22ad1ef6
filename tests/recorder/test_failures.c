#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/log.h"
#include "tests/file_limit.h"
#include "tests/recorder/fixture.h"

TestSuite(failures, .init = set_up, .fini = tear_down);

Test(failures, wherever_the_disk_fills_chunks_stay_valid_and_every_byte_is_counted)
{
    jfrc_log_set_threshold(JFRC_LOG_OFF);
    uint32_t number = 0;
    int chunks_lost = 0, chunks_cut = 0, chunks_whole = 0;
    for (rlim_t limit = 0; limit < 9000; limit += 97, number += 100) {
        limit_files(limit);
        rotate_to(0);
        jfrc_recorder_begin(recorder);
        uint64_t committed = commit(writer, NUMBERED_ID, number, number + 50);
        jfrc_recorder_flush(recorder);
        committed += commit(writer, NUMBERED_ID, number + 50, number + 100);
        jfrc_recorder_set_output(recorder, NULL);
        limit_files(RLIM_INFINITY);
        rotate_to(1);
        jfrc_recorder_end(recorder);

        struct stat file;
        cr_assert_eq(stat(chunk_path(0), &file), 0);
        struct content first = file.st_size > 0 ? read_chunk(0) : (struct content){0}, second = read_chunk(1);
        cr_assert_eq(first.header.state, JFRC_CHUNK_COMPLETE);
        cr_assert_eq(first.bytes + first.lost_bytes + second.lost_bytes, committed, "at %lu bytes", limit);
        ++*(file.st_size == 0 ? &chunks_lost : first.count < 100 ? &chunks_cut : &chunks_whole);
    }
    cr_assert(chunks_lost > 0 && chunks_cut > 0 && chunks_whole > 0);
}

Test(failures, one_message_names_the_cause_and_writing_resumes)
{
    cr_redirect_stderr();
    cr_assert_eq(mkdir(chunk_path(0), 0700), 0);
    rotate_to(0);
    jfrc_recorder_begin(recorder);
    uint64_t lost = commit(writer, NUMBERED_ID, 0, 10);
    jfrc_recorder_flush(recorder);
    jfrc_recorder_flush(recorder);
    rmdir(chunk_path(0));
    commit(writer, NUMBERED_ID, 10, 15);
    jfrc_recorder_end(recorder);

    struct content content = read_chunk(0);
    cr_assert(content.count == 5 && content.lost_bytes == lost);
    char expected[256];
    snprintf(expected, sizeof expected,
             "[jfrcore][error] cannot write %s: Is a directory. Events are dropped, and "
             "counted, until writing works again\n",
             chunk_path(0));
    cr_assert_stderr_eq_str(expected);
}

/* The flusher may make a chunk again as soon as it is unlinked, so that comes last. Returns its new path. */
static const char *move_aside(void)
{
    static char path[] = "/tmp/jfrcore-aside-XXXXXX";
    cr_assert(close(mkstemp(path)) == 0 && rename(chunk_path(0), path) == 0);
    return path;
}

Test(failures, a_deleted_chunk_is_made_again_with_its_directory)
{
    cr_redirect_stderr();
    rotate_to(0);
    jfrc_recorder_begin(recorder);
    commit(writer, NUMBERED_ID, 0, 10);
    jfrc_recorder_flush(recorder);
    const char *aside = move_aside();
    cr_assert(rmdir(dirname((char *)chunk_path(0))) == 0 && unlink(aside) == 0);
    commit(writer, NUMBERED_ID, 10, 15);
    jfrc_recorder_end(recorder);
    cr_assert_eq(read_chunk(0).count, 15);
    char expected[256];
    snprintf(expected, sizeof expected,
             "[jfrcore][warning] %s was deleted, and has been made again. Older chunks may be gone\n",
             chunk_path(0));
    cr_assert_stderr_eq_str(expected);
}

Test(failures, a_deleted_chunk_that_cannot_be_made_again_is_counted)
{
    jfrc_log_set_threshold(JFRC_LOG_OFF);
    rotate_to(0);
    jfrc_recorder_begin(recorder);
    uint64_t lost = commit(writer, NUMBERED_ID, 0, 10);
    jfrc_recorder_flush(recorder);
    const char *aside = move_aside();
    cr_assert(mkdir(chunk_path(0), 0700) == 0 && unlink(aside) == 0);
    lost += commit(writer, NUMBERED_ID, 10, 15);
    rotate_to(1);
    jfrc_recorder_end(recorder);
    cr_assert_eq(read_chunk(1).lost_bytes, lost);
}

Test(failures, a_chunk_that_is_emptied_is_counted_and_damages_no_other)
{
    jfrc_log_set_threshold(JFRC_LOG_OFF);
    rotate_to(0);
    jfrc_recorder_begin(recorder);
    uint64_t lost = commit(writer, NUMBERED_ID, 0, 10);
    jfrc_recorder_flush(recorder);
    cr_assert(truncate(chunk_path(0), 0) == 0);
    lost += commit(writer, NUMBERED_ID, 10, 15);
    jfrc_recorder_flush(recorder);
    while (!jfrc_recorder_should_rotate(recorder))
        usleep(1000);
    rotate_to(1);
    jfrc_recorder_end(recorder);
    struct stat emptied;
    cr_assert(stat(chunk_path(0), &emptied) == 0 && emptied.st_size == 0);
    cr_assert_eq(read_chunk(1).lost_bytes, lost);
}

Test(failures, bytes_that_are_no_events_are_counted_and_kept_out_of_the_chunk)
{
    rotate_to(0);
    jfrc_recorder_begin(recorder);
    commit(writer, NUMBERED_ID, 0, 2);
    struct jfrc_buffer *buffer = jfrc_writer_buffer(writer);
    jfrc_buffer_commit(buffer, buffer->data + jfrc_buffer_end(buffer) + 9);
    jfrc_recorder_end(recorder);
    struct content content = read_chunk(0);
    cr_assert(content.count == 2 && content.lost_bytes == 9);
}

Test(failures, a_message_cannot_drive_the_terminal)
{
    cr_redirect_stderr();
    jfrc_log(JFRC_LOG_INFO, "below the threshold");
    jfrc_log(JFRC_LOG_ERROR, "%s", "a\033[2J\r\xc2\x9b \xc3\xa9\tb");
    cr_assert_stderr_eq_str("[jfrcore][error] a\\x1b[2J\\x0d\\x9b \xc3\xa9\tb\n");
}
