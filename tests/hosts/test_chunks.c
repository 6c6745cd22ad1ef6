/* What a recording's chunks cost the host, and that each reaches the file once. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "buffers/queue.h"
#include "jfr/runtime/process.h"
#include "jfr/runtime/recording.h"
#include "jfr/runtime/session.h"
#include "jfr_vm.h"
#include "os/lock.h"
#include "os/private_file.h"
#include "os/time.h"
#include "tests/hosts/fixture.h"

TestSuite(chunks, .init = enter_directory, .fini = leave_directory);

static bool is_in_memory;

static size_t count_mapped_chunks(void)
{
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    for (char line[PATH_MAX]; fgets(line, sizeof line, maps);)
        count += strstr(line, is_in_memory ? "jfrcore-chunk" : ".jfr") != NULL;
    fclose(maps);
    return count;
}

static void rotate_often(void)
{
    start((struct jfrc_recording_opts){.in_memory = is_in_memory, .memory_bytes = 100 << 20});
    for (int round = 0; round < 4200; round++)
        REQUIRE(jfrc_rotate() == JFRC_OK);
    REQUIRE(count_mapped_chunks() <= 4097);
}

/* A process may have about 65,000, and after that its malloc() and pthread_create() fail. */
Test(chunks, take_few_of_the_hosts_mappings)
{
    cr_assert_str_empty(run_host(rotate_often));
    is_in_memory = true;
    cr_assert_str_empty(run_host(rotate_often));
}

static void expect_none_in_a_child(void)
{
    int status;
    if (fork() == 0)
        _exit(count_mapped_chunks() > 0);
    REQUIRE(wait(&status) > 0 && status == 0);
}

static void fork_workers(void)
{
    start((struct jfrc_recording_opts){.in_memory = is_in_memory});
    jfrc_rotate();
    expect_none_in_a_child();
    REQUIRE(daemon(1, 1) == 0);
    expect_none_in_a_child();
}

Test(chunks, are_not_kept_alive_by_a_forked_child)
{

    run_host(fork_workers);
    is_in_memory = true;
    run_host(fork_workers);
}

static const char *find_chunk(const char *pattern)
{
    static glob_t found;
    REQUIRE(glob(pattern, 0, NULL, &found) == 0);
    return found.gl_pathv[0];
}

static void cut_a_chunk(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    jfrc_rotate();
    commit_range(10, 20);
    REQUIRE(truncate(find_chunk("chunks/*/00000000.jfr"), 100) == 0);
}

/* The open one is then made again, as another file. */
static void delete_a_chunk_twice(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    unlink(find_chunk("chunks/*/00000000.jfr"));
    jfrc_rotate();
    unlink(find_chunk("chunks/*/00000000.jfr"));
    commit_range(10, 20);
}

Test(chunks, one_that_is_cut_or_gone_is_left_out_with_a_warning)
{
    cr_assert(strstr(run_host(cut_a_chunk), "the recording lacks 1 chunks"));
    cr_assert_eq(expect_run_up_to("a.jfr", 20), 10);
    cr_assert(strstr(run_host(delete_a_chunk_twice), "the recording lacks 1 chunks"));
    cr_assert_eq(expect_run_up_to("a.jfr", 20), 10);
}

static void drop_root_after_deletions(void)
{
    REQUIRE(chmod(".", 0777) == 0 && mkdir("chunks", 0) == 0 && chmod("chunks", 0777) == 0);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    unlink(find_chunk("chunks/*/00000000.jfr"));
    while (count_files("chunks/*/00000000.jfr") == 0)
        jfrc_recorder_flush(jfrc_recording.recorder);
    REQUIRE(setuid(65534) == 0 && jfrc_rotate() == JFRC_OK);
    commit_range(10, 20);
}

Test(chunks, a_deleted_one_does_not_stand_in_for_its_successor)
{
    if (geteuid() != 0)
        cr_skip_test("it takes root");
    cr_assert(strstr(run_host(drop_root_after_deletions), "the recording lacks 1 chunks"));
    cr_assert_eq(expect_run_up_to("a.jfr", 20), 10);
}

static void lose_every_chunk(void)
{
    REQUIRE(chmod(".", 0777) == 0 && (geteuid() != 0 || setuid(65534) == 0));
    start((struct jfrc_recording_opts){0});
    commit_range(0, 10);
    REQUIRE(jfrc_dump("a.jfr") == JFRC_OK && rename("chunks", "moved") == 0);
    REQUIRE(symlink("a.jfr", "link.jfr") == 0 && jfrc_dump("link.jfr") == JFRC_ERROR_IO);
}

Test(chunks, when_all_are_gone_the_earlier_file_stays)
{
    cr_assert(strstr(run_host(lose_every_chunk), "all of the recording's chunks are deleted"));
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
}

static void dump_from_a_full_disk(void)
{
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000}) == 0);
    start((struct jfrc_recording_opts){0});
    commit_range(0, 10);
    REQUIRE(jfrc_dump("a.jfr") == JFRC_ERROR_IO && access("a.jfr", F_OK) != 0);
}

Test(chunks, without_any_a_dump_fails_and_leaves_no_empty_file)
{
    run_host(dump_from_a_full_disk);
}

static void stop_within_the_delay(void)
{
    struct jfrc_recording_opts opts = {.path = "a.jfr", .repository = "chunks"};
    REQUIRE(jfrc_session_start(&opts, (struct jfrc_schedule){.delay_ns = 3600 * JFRC_NS_PER_SECOND}) ==
            JFRC_OK);
    REQUIRE(jfrc_stop() == JFRC_OK && !jfrc_recording.exists);
}

Test(chunks, a_recording_that_has_none_yet_can_be_stopped)
{
    cr_assert(strstr(run_host(stop_within_the_delay), "a.jfr is not written"));
    cr_assert_eq(count_files("chunks/*"), 0);
}

static void commit_and_dump(void)
{
    commit_range(10, 20);
    REQUIRE(jfrc_dump("a.jfr") == JFRC_OK);
    commit_range(20, 30);
}

static void dump_during_exit(void)
{
    atexit(commit_and_dump);
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
}

Test(chunks, a_dump_to_the_recordings_own_file_during_exit_repeats_none)
{
    cr_assert_str_empty(run_host(dump_during_exit));
    cr_assert_eq(expect_run_up_to("a.jfr", 30), 0);
}

static void *dump_to_its_file(void *unused)
{
    REQUIRE(jfrc_dump("a.jfr") == JFRC_OK);
    return unused;
}

static void commit_during_a_dump(void)
{
    pthread_t thread;
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 100000);
    REQUIRE(pthread_create(&thread, NULL, dump_to_its_file, NULL) == 0 && pthread_detach(thread) == 0);
    while (jfrc_recording.dump_count == 0 && access("a.jfr", F_OK) != 0)
        continue;
    commit_range(100000, 100010);
}

Test(chunks, an_exit_during_a_dump_to_its_file_repeats_none)
{
    cr_assert_str_empty(run_host(commit_during_a_dump));
    cr_assert_eq(expect_run_up_to("a.jfr", 100010), 0);
}

static void stop_during_a_dump(void)
{
    commit_during_a_dump();
    REQUIRE(jfrc_stop() == JFRC_OK && jfrc_recording.dump_count == 0);
}

Test(chunks, an_older_dump_does_not_replace_the_file_of_a_stop)
{
    cr_assert_str_empty(run_host(stop_during_a_dump));
    cr_assert_eq(expect_run_up_to("a.jfr", 100010), 0);
}

static void stop_during_a_dump_through_a_link(void)
{
    REQUIRE(symlink("real.jfr", "a.jfr") == 0);
    stop_during_a_dump();
}

Test(chunks, nor_does_it_write_behind_a_link_at_the_same_time)
{
    cr_assert_str_empty(run_host(stop_during_a_dump_through_a_link));
    cr_assert_eq(expect_run_up_to("real.jfr", 100010), 0);
}

static void stop(void)
{
    jfrc_dump("c.jfr");
    REQUIRE(jfrc_recording.dump_count == 0);
    jfrc_stop();
}

static void exit_if_dumping(int unused)
{
    (void)unused;
    if (jfrc_recording.dump_count > 0)
        exit(EXIT_SUCCESS); /* NOLINT(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp): as programs do */
}

/* The kernel tells of the dump's file, so the signal comes while this thread waits for it. */
static void exit_during_a_dump(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 100000);
    atexit(stop);
    signal(SIGIO, exit_if_dumping);
    REQUIRE(mkdir("dumps", 0700) == 0 && fcntl(open("dumps", O_RDONLY), F_NOTIFY, DN_CREATE) == 0);
    jfrc_dump("dumps/b.jfr");
}

Test(chunks, a_stop_does_not_wait_for_a_dump_that_its_own_thread_has_left)
{
    run_host(exit_during_a_dump);
    cr_assert_eq(expect_run_up_to("a.jfr", 100000), 0);
}

static void *dump_to_pipe(void *unused)
{
    jfrc_dump("pipe");
    return unused;
}

/* Returns the reading end, once the dump has begun. It is too large for the pipe. */
static int begin_slow_dump(pthread_t *thread)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 100000);
    REQUIRE(mkfifo("pipe", 0600) == 0 && pthread_create(thread, NULL, dump_to_pipe, NULL) == 0);
    char first;
    int in = open("pipe", O_RDONLY);
    REQUIRE(read(in, &first, 1) == 1);
    return in;
}

static void take_descriptors_during_a_dump(void)
{
    pthread_t thread;
    int in = begin_slow_dump(&thread), database = open("database", O_RDWR | O_CREAT, 0600);
    struct stat status;
    int taken = 960;
    while (fstat(taken, &status) != 0 || !S_ISFIFO(status.st_mode))
        REQUIRE(++taken < 1024);
    dup2(database, taken);
    for (char piece[4096]; read(in, piece, sizeof piece) > 0;)
        continue;
    REQUIRE(pthread_join(thread, NULL) == 0 && lseek(taken, 0, SEEK_END) == 0);
}

Test(chunks, without_private_tables_a_dump_checks_its_descriptors_too)
{
    jfrc_files_force_sharing();
    run_host(take_descriptors_during_a_dump);
}

static _Atomic bool is_stuck;

/* As a thread is that needs the heap, when exit() has interrupted malloc(). */
static void *be_stuck(void *unused)
{
    jfrc_recording_enter();
    for (is_stuck = true; is_stuck;)
        pause();
    return unused;
}

static void exit_beside_a_stuck_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, be_stuck, NULL);
    while (!is_stuck)
        sleep_ms(1);
    alarm(60);
}

static void exit_beside_a_slow_dump(void)
{
    begin_slow_dump(&(pthread_t){0});
    exit_beside_a_stuck_thread();
}

static void exit_after_the_stop(void)
{
    start((struct jfrc_recording_opts){0});
    jfrc_stop();
    exit_beside_a_stuck_thread();
}

Test(chunks, exit_waits_neither_for_a_dump_to_a_pipe_nor_for_a_stuck_thread)
{
    run_host(exit_beside_a_slow_dump);
    cr_assert_eq(expect_run_up_to("a.jfr", 100000), 0);
}

Test(chunks, nor_does_it_without_a_recording)
{
    run_host(exit_after_the_stop);
}

static void exit_under_a_lock_after_a_dump(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .in_memory = true});
    commit_range(0, 10);
    jfrc_dump("b.jfr");
    commit_range(10, 20);
    jfrc_lock(&jfrc_process()->pool->lock);
}

Test(chunks, those_that_an_exit_from_inside_the_library_cannot_reach_are_named)
{
    cr_assert(strstr(run_host(exit_under_a_lock_after_a_dump), "earlier events may be missing from "));
    cr_assert_eq(expect_run_up_to("a.jfr", 20), 10);
}

/* As when a signal comes in the middle of jfrc_stop(). */
static void exit_while_events_leave_the_pool(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .in_memory = true});
    commit_range(0, 10);
    REQUIRE(jfrc_recording_enter() && jfrc_recording_switch_output(true));
    jfrc_recorder_flush(jfrc_recording.recorder);
}

Test(chunks, so_is_one_in_memory_that_is_still_open)
{
    cr_assert(strstr(run_host(exit_while_events_leave_the_pool), "earlier events may be missing from "));
}

/* As when a second exit() interrupts a destructor's commit. */
static void take_a_lock(void)
{
    jfrc_recording_enter();
}

static void exit_under_a_lock_after_the_file_is_written(void)
{
    atexit(take_a_lock);
    start((struct jfrc_recording_opts){.path = "a.jfr", .in_memory = true});
    commit_range(0, 10);
}

Test(chunks, the_file_that_has_them_is_not_replaced_by_one_that_lacks_them)
{
    const char *log = run_host(exit_under_a_lock_after_the_file_is_written);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
    cr_assert(strstr(log, "cannot add the last events to "));
}

static void crash_under_a_lock(void)
{
    jfrc_recording_enter();
    jfr_vm_on_vm_shutdown(true, false);
    _exit(0);
}

static void crash_after_the_file_is_written(void)
{
    atexit(crash_under_a_lock);
    start((struct jfrc_recording_opts){.path = "a.jfr", .in_memory = true});
    commit_range(0, 10);
}

Test(chunks, nor_is_it_by_a_crash_dump)
{
    const char *log = run_host(crash_after_the_file_is_written);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
    cr_assert(strstr(log, "cannot add the last events to "));
}

static void crash_after_a_dump_to_the_recordings_path(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .in_memory = true});
    commit_range(0, 10);
    REQUIRE(jfrc_dump("a.jfr") == JFRC_OK);
    commit_range(10, 20);
    crash_under_a_lock();
}

Test(chunks, nor_is_a_dump_to_the_recordings_path_and_the_last_events_get_a_file_beside_it)
{
    run_host(crash_after_a_dump_to_the_recordings_path);
    cr_assert_eq(expect_run_up_to("a.jfr", 10), 0);
    glob_t found;
    cr_assert_eq(glob("jfrcore-*.jfr", 0, NULL, &found), 0);
    cr_assert_eq(expect_run_up_to(found.gl_pathv[0], 20), 10);
    globfree(&found);
}

static bool is_taken(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool leave_the_path(char *path)
{
    path[0] = '\0';
    return false;
}

/* As the command of `jfrc record` does, once the JVM that it started has written the file. */
static void crash_after_another_has_written(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    jfrc_recording.shared_path = &(struct jfrc_shared_path){is_taken, leave_the_path};
    REQUIRE(write(open("a.jfr", O_WRONLY | O_CREAT, 0600), "JVM", 3) == 3);
    crash_under_a_lock();
}

Test(chunks, nor_is_another_processes_file_under_jfrc_record)
{
    run_host(crash_after_another_has_written);
    struct stat file;
    cr_assert(stat("a.jfr", &file) == 0 && file.st_size == 3 && count_files("jfrcore-*.jfr") == 1);
}

static int parents_life[2];

/* As another thread of the parent may, before that ends. */
static void stop_in_the_parent(void)
{
    jfrc_stop();
}

static void become_a_daemon(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    jfrc_recording_enter();
    jfrc_recording.repository.open->hold_count++; /* for a dump that the parent has under way */
    jfrc_recording_leave(JFRC_OK);
    pthread_atfork(NULL, stop_in_the_parent, NULL);
    REQUIRE(pipe(parents_life) == 0 && daemon(1, 1) == 0);
    close(parents_life[1]);
    REQUIRE(read(parents_life[0], &(char){0}, 1) == 0);
    commit_range(10, 20);
}

Test(chunks, after_daemon_they_are_the_childs_alone)
{
    cr_assert(strstr(run_host(become_a_daemon), "cannot stop"));
    cr_assert(expect_run_up_to("a.jfr", 20) == 0 && count_files("chunks/*") == 0);
}

static void fail_to_become_one(void)
{
    REQUIRE(chmod(".", 0777) == 0 && (geteuid() != 0 || setuid(65534) == 0));
    start((struct jfrc_recording_opts){.path = "a.jfr"});
    commit_range(0, 10);
    struct rlimit usual;
    getrlimit(RLIMIT_NPROC, &usual);
    REQUIRE(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, usual.rlim_max}) == 0);
    REQUIRE(daemon(1, 1) == -1 && errno == EAGAIN && setrlimit(RLIMIT_NPROC, &usual) == 0);
    commit_range(10, 20);
}

/* As between a daemon() that has failed and the next chunk. */
static void overflow_without_a_chunk(void)
{
    start((struct jfrc_recording_opts){.path = "a.jfr", .memory_bytes = 64 << 10});
    REQUIRE(jfrc_recording_enter() && jfrc_recording_switch_output(false));
    jfrc_recording.flushed_ns = JFRC_NEVER / 2;
    jfrc_recording_leave(JFRC_OK);
    commit_range(0, 100000);
}

Test(chunks, what_finds_no_room_while_none_is_open_is_counted)
{
    run_host(overflow_without_a_chunk);
    struct events losses = read_events("a.jfr", "jdk.DataLoss");
    int64_t missing_count = expect_run_up_to("a.jfr", 100000);
    cr_assert(losses.count > 0 && missing_count > 0);
    cr_assert_gt(get_integer(losses.at[losses.count - 1], "total"), missing_count);
}

Test(chunks, stay_with_the_parent_if_daemon_cannot_fork)
{
    run_host(fail_to_become_one);
    cr_assert_eq(expect_run_up_to("a.jfr", 20), 0);
}
