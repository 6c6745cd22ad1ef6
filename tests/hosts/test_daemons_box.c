/* The child of daemon() takes over the black box, whatever happens between its parent's end and that. */
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/tidying.h"
#include "jfr/runtime/recording.h"
#include "tests/hosts/fixture.h"

TestSuite(daemons_box, .init = enter_directory, .fini = leave_directory);

static struct jfrc_recording_opts options = {.struct_size = sizeof options, .blackbox = "box"};
static pid_t parent;
static bool has_neighbour;
static size_t filler_bytes;

static void tidy(void)
{
    struct jfrc_tidying tidying = {.directory = "box"};
    jfrc_tidy_all(&tidying, true);
    jfrc_tidy_finish(&tidying);
}

static void outlive_the_parent(void)
{
    while (parent && kill(parent, 0) == 0)
        sleep_ms(1);
    if (parent && has_neighbour)
        tidy();
}

/* Before the handler of forks.c. */
__attribute__((constructor(109))) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, outlive_the_parent);
}

static void detach_and_die(void)
{
    REQUIRE(jfrc_start(&options) == JFRC_OK);
    uint64_t began = numbered_begin();
    sleep_ms(2);
    numbered_end(began, 0);
    commit_range(1, 10);
    char *filler = calloc(filler_bytes + 1, 1);
    text_commit(memset(filler, 'x', filler_bytes));
    free(filler);
    parent = getpid();
    REQUIRE(daemon(1, 1) == 0 && jfrc_is_recording());
    commit_range(10, 20);
    _exit(EXIT_SUCCESS);
}

static void expect_one_whole_life(void)
{
    run_host(detach_and_die);
    tidy();
    glob_t files;
    cr_assert(glob("box/*[a-z].jfr.zst", 0, NULL, &files) == 0 && files.gl_pathc == 1);
    cr_assert_eq(expect_run_up_to(files.gl_pathv[0], 20), 0);
    globfree(&files);
}

Test(daemons_box, in_a_folder_that_has_room_for_one_box)
{
    options.blackbox_size_bytes = 22 << 20;
    filler_bytes = 5 << 20;
    expect_one_whole_life();
}

Test(daemons_box, while_another_process_tidies_the_folder)
{
    has_neighbour = true;
    expect_one_whole_life();
}

Test(daemons_box, with_what_the_parent_had_in_memory)
{
    options.in_memory = true;
    expect_one_whole_life();
}

Test(daemons_box, after_the_window_that_was_due)
{
    options.triggers = "Numbered:1ms";
    options.in_memory = true;
    run_host(detach_and_die);
    cr_assert_eq(count_files("box/*.trigger-1.jfr.zst"), 1);
}

static void detach_without_a_box(void)
{
    REQUIRE(jfrc_start(&options) == JFRC_OK && unlink(jfrc_box_path()) == 0);
    REQUIRE(daemon(1, 1) == 0 && jfrc_box_holds(jfrc_recording.repository.directory));
}

Test(daemons_box, with_the_chunks_of_one_that_was_deleted)
{
    run_host(detach_without_a_box);
    cr_assert_eq(count_files("box/*.chunks"), 0);
}

static void detach_as_another_user(void)
{
    options.path = "a.jfr";
    REQUIRE(chmod(".", 01777) == 0 && mkdir("box", 0) == 0 && chmod("box", 01777) == 0 &&
            setenv("TMPDIR", ".", 1) == 0);
    REQUIRE(jfrc_start(&options) == JFRC_OK);
    commit_range(0, 10);
    REQUIRE(setuid(65534) == 0 && daemon(1, 1) == 0);
    commit_range(10, 20);
}

Test(daemons_box, or_makes_its_own_beside_one_that_it_may_not_replace)
{
    if (geteuid() != 0)
        cr_skip_test("the user cannot be changed");
    run_host(detach_as_another_user);
    cr_assert_eq(expect_run_up_to("a.jfr", 20), 0);
}

static void detach_without_the_right(void)
{
    REQUIRE(jfrc_start(&options) == JFRC_OK);
    commit_range(0, 10);
    REQUIRE(geteuid() == 0 ? setuid(1) == 0 : chmod("box", 0500) == 0);
    REQUIRE(daemon(1, 1) == 0 && !jfrc_is_recording());
}

Test(daemons_box, or_says_that_the_recording_ends)
{
    const char *errors = run_host(detach_without_the_right);
    cr_assert(chmod("box", 0700) == 0 && strstr(errors, "it ends here"), "%s", errors);
    tidy();
    glob_t files;
    cr_assert(glob("box/*.zst", 0, NULL, &files) == 0 && files.gl_pathc == 1);
    cr_assert_eq(expect_run_up_to(files.gl_pathv[0], 10), 0);
    globfree(&files);
}
