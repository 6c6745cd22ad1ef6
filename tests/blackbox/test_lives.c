/* Packing, joining and triggers in one process, where the sanitizers see them. test_folder.py has the rest.
 */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/tidying.h"
#include "jfr/runtime/process.h"
#include "os/time.h"
#include "tests/blackbox/fixture.h"

TestSuite(lives, .init = enter_directory, .fini = leave_directory);

static void start(bool in_memory, const char *triggers)
{
    cr_assert_eq(jfrc_start(&(struct jfrc_recording_opts){.struct_size = sizeof(struct jfrc_recording_opts),
                                                          .blackbox = "box",
                                                          .in_memory = in_memory,
                                                          .triggers = triggers}),
                 JFRC_OK);
}

static _Atomic bool must_stop;

JFRC_EVENT(quick, "test.Quick", NULL, NULL, NULL, (int32, number, NULL))
JFRC_EVENT(slow, "test.Slow", NULL, NULL, NULL, (int32, number, NULL))

static void *keep_committing(void *unused)
{
    for (int number = 0; !must_stop; number++) {
        quick_commit(number);
        if (number % 100 == 0)
            sleep_ms(1);
    }
    return unused;
}

static void fire_among_writers(bool in_memory)
{
    cr_redirect_stderr();
    start(in_memory, "Slow:5ms,Quick:1ns");
    pthread_t thread;
    pthread_create(&thread, NULL, keep_committing, NULL);
    commit_range(0, 5000);
    uint64_t began = slow_begin();
    sleep_ms(6);
    slow_end(began, 1);
    while (count_files("box/*.trigger-1.jfr.zst") == 0)
        sleep_ms(5);
    must_stop = true;
    pthread_join(thread, NULL);
    cr_assert_eq(jfrc_stop(), JFRC_OK);

    glob_t files;
    cr_assert(glob("box/*.zst", 0, NULL, &files) == 0 && files.gl_pathc == 1);
    cr_assert_eq(expect_run_up_to(files.gl_pathv[0], 5000), 0);
    cr_assert_eq(read_events(files.gl_pathv[0], "test.Slow").count, 1);
    globfree(&files);
}

Test(lives, a_window_is_saved_from_the_disk_while_threads_commit)
{
    fire_among_writers(false);
}

Test(lives, a_window_is_saved_from_memory_while_threads_commit)
{
    fire_among_writers(true);
}

/* A copy of our own box is a dead one. `flips` of its bytes are changed. */
static void lay_dead_box(const char *path, int flips, unsigned *seed)
{
    const struct jfrc_region_header *image =
        jfrc_region_image(jfrc_recorder_region(jfrc_process()->recorder));
    size_t size = image->top;
    uint8_t *copy = malloc(size);
    int in = open(jfrc_box_path(), O_RDONLY), out = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    cr_assert_eq(read(in, copy, size), (ssize_t)size);
    while (flips > 0) {
        uint8_t *byte = &copy[(size_t)rand_r(seed) % size];
        flips -= *byte != 0;
        *byte = *byte ? (uint8_t)rand_r(seed) : 0;
    }
    cr_assert_eq(write(out, copy, size), (ssize_t)size);
    close(in);
    close(out);
    free(copy);
}

static void tidy(const char *directory)
{
    struct jfrc_tidying tidying = {.directory = directory};
    jfrc_tidy_all(&tidying, true);
    jfrc_tidy_finish(&tidying);
}

static void expect_no_damage(void *round, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    cr_assert_eq(finding, JFRC_FINDING_MISSING_KEY, "round %d: %s", *(int *)round, problem->text);
}

static uint64_t count_recovered(int round)
{
    uint64_t count = 0;
    struct jfrc_reader *reader;
    cr_assert(recover("dead").status == JFRC_OK && jfrc_reader_open(RECOVERED, NULL, &reader) == JFRC_OK);
    for (struct jfrc_chunk *chunk; (chunk = jfrc_reader_next(reader)); jfrc_chunk_destroy(chunk))
        count += jfrc_chunk_verify(chunk, expect_no_damage, &round);
    jfrc_reader_destroy(reader);
    return count;
}

Test(lives, damaged_boxes_are_packed_and_joined_as_far_as_they_go)
{
    cr_redirect_stderr();
    start(true, NULL);
    jfrc_event_set_stack_trace(numbered_type(), true);
    commit_range(0, 100);
    unsigned seed = 1;
    for (int round = 0; round < rounds(30); round++) {
        cr_assert_eq(mkdir("dead", 0700), 0);
        lay_dead_box("dead/jfrcore-1-aaaaaa.box", 0, &seed);
        lay_dead_box("dead/jfrcore-1-bbbbbb.box", round % 4, &seed);
        lay_dead_box("dead/jfrcore-1-cccccc.box", round % 7, &seed);
        uint64_t count = count_recovered(round);
        cr_assert(round % 28 ? count >= 100 : count == 300, "round %d: %lu", round, count);
        tidy("dead");
        cr_assert(count_files("dead/*aaaaaa.*") == 1 && count_files("dead/*aaaaaa.jfr.zst") == 1);
        cr_assert_eq(count_recovered(round), count, "round %d", round);
        remove_tree("dead");
    }
}

Test(lives, ten_minutes_between_two_deaths_begin_a_new_series)
{
    const uint64_t minutes[] = {0, 5, 10, 21, 22, 23, 24, 25, 26, 27};
    struct jfrc_entry *entries = calloc(10, sizeof *entries);
    for (size_t i = 0; i < 10; i++)
        entries[i] = (struct jfrc_entry){
            .kind = JFRC_ENTRY_PACKED, .is_ours = true, .life.seen_ns = minutes[i] * 60 * JFRC_NS_PER_SECOND};
    char order[11] = "";
    for (struct jfrc_entry *entry;
         (entry = jfrc_least_worth(&(struct jfrc_folder){.entries = entries, .count = 10}, JFRC_WORTH_NEWEST,
                                   true));
         entry->is_ours = false)
        order[strlen(order)] = (char)('0' + (entry - entries));
    cr_assert_str_eq(order, "1240567839");
    free(entries);
}
