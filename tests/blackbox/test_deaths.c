/* The victim runs flat out, with tiny buffers, so that its end often falls in the middle of a hand-over. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/blackbox/fixture.h"
#include "tests/blackbox/victim.h"

#define SMALL "log=off,overflow=block,threadbuffersize=256,globalbuffersize=4k,repository=run/chunks"

static struct ledger *ledger;
static unsigned seed = 1;

static void set_up(void)
{
    enter_directory();
    int fd = open(LEDGER_PATH, O_RDWR | O_CREAT, 0600);
    cr_assert_eq(ftruncate(fd, sizeof *ledger), 0);
    ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

TestSuite(deaths, .init = set_up, .fini = leave_directory);

/* Sends the signal at a random moment, or for 0 makes it exit. `before` gets the ledger just before. */
static int end_victim(const char *options, const char *start_options, const char *churn, int number,
                      uint64_t before[WORKER_COUNT])
{
    remove_tree("run");
    cr_assert_eq(mkdir("run", 0700), 0);
    memset(ledger, 0, sizeof *ledger);
    int input[2], status;
    pid_t pid;
    posix_spawn_file_actions_t actions;
    const char *arguments[] = {VICTIM, options, start_options, churn, "0", NULL};
    cr_assert(pipe2(input, O_CLOEXEC) == 0 && posix_spawn_file_actions_init(&actions) == 0 &&
              posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO) == 0 &&
              posix_spawn(&pid, VICTIM, &actions, NULL, (char **)arguments, environ) == 0);
    for (uint64_t goal = 1 + (uint64_t)rand_r(&seed) % 4000; ledger->counts[0] < goal; usleep(100))
        cr_assert_eq(waitpid(pid, &status, WNOHANG), 0, "the victim has ended by itself");
    for (int worker = 0; worker < WORKER_COUNT; worker++)
        before[worker] = ledger->counts[worker];
    if (number)
        kill(pid, number);
    else
        close(input[1]);
    cr_assert_eq(waitpid(pid, &status, 0), pid);
    close(input[0]);
    if (number)
        close(input[1]);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

struct tally {
    uint64_t count, lowest, end;
    uint8_t *seen;
};

static bool has_frame(struct jfrc_value event, const char *path, const char *name)
{
    struct jfrc_members frames = jfrc_value_members(get(event, "stackTrace.frames"));
    for (struct jfrc_value frame; jfrc_members_next(&frames, &frame);) {
        if (strcmp(get_text(frame, path), name) == 0)
            return true;
    }
    return false;
}

static void count_event(struct jfrc_value event, struct tally tallies[WORKER_COUNT], bool has_names)
{
    int worker = (int)get_integer(event, "worker"), number = (int)get_integer(event, "number");
    char thread[32], text[64];
    sprintf(thread, THREAD_FORMAT, worker);
    sprintf(text, TEXT_FORMAT, worker, number / 3);
    bool is_right = strcmp(get_text(event, "eventThread.osName"), thread) == 0 &&
                    strcmp(get_text(event, "text"), text) == 0 &&
                    (number % TRACED_PERIOD != 0 ||
                     (has_names ? has_frame(event, "method.name", number / TRACED_PERIOD % 2 ? "odd" : "even")
                                : has_frame(event, "method.type.name", "victim")));
    struct tally *tally = &tallies[worker];
    if (!is_right || (uint64_t)number > ledger->counts[worker] || tally->seen[number]++)
        cr_assert_fail("event %d of worker %d is wrong or repeated", number, worker);
    tally->lowest =
        tally->count++ == 0 || (uint64_t)number < tally->lowest ? (uint64_t)number : tally->lowest;
    tally->end = (uint64_t)number < tally->end ? tally->end : (uint64_t)number + 1;
}

/*
 * Each worker's events are one run, which reaches `least` and, if it must be whole, starts at 0. A crash dump
 * is taken while the workers go on, so it may also have a few of their later events.
 */
static void expect_events(const char *path, const uint64_t least[WORKER_COUNT], bool is_whole,
                          bool is_crash_dump)
{
    static struct tally tallies[WORKER_COUNT];
    for (int worker = 0; worker < WORKER_COUNT; worker++)
        tallies[worker] = (struct tally){.seen = calloc(ledger->counts[worker] + 1, 1)};
    struct events events = read_events(path, NULL);
    for (size_t i = 0; i < events.count; i++)
        count_event(events.at[i], tallies, !is_crash_dump);
    for (int worker = 0; worker < WORKER_COUNT; worker++) {
        struct tally tally = tallies[worker];
        uint64_t run_end = tally.lowest;
        while (run_end < tally.end && tally.seen[run_end])
            run_end++;
        cr_assert((run_end == tally.end || is_crash_dump) &&
                      (is_whole ? tally.lowest == 0 && run_end >= least[worker]
                                : events.count > 0 && (tally.count == 0 || run_end >= least[worker])),
                  "worker %d committed %lu, and there are %lu from %lu to %lu, with none missing before %lu",
                  worker, least[worker], tally.count, tally.lowest, tally.end, run_end);
        free(tally.seen);
    }
    forget_events();
}

static void kill_and_recover(const char *options, const char *start_options, const char *churn, bool is_whole)
{
    for (int round = 0; round < rounds(12); round++) {
        uint64_t committed[WORKER_COUNT];
        cr_assert_eq(end_victim(options, start_options, churn, SIGKILL, committed), SIGKILL);
        for (int worker = 0; worker < WORKER_COUNT; worker++)
            committed[worker] = ledger->counts[worker];
        struct outcome outcome = recover("run");
        cr_assert(outcome.status == JFRC_OK && outcome.note_counts[JFRC_RECOVERY_DONE] == 1 &&
                      outcome.note_counts[JFRC_RECOVERY_RUNNING] + outcome.note_counts[JFRC_RECOVERY_LOSS] ==
                          0,
                  "%s", outcome.notes);
        expect_events(RECOVERED, committed, is_whole, false);
    }
}

Test(deaths, a_kill_among_flushes_and_rotations_loses_nothing)
{
    kill_and_recover(SMALL ",blackbox=run", "disk=true", "rotate", true);
}

Test(deaths, a_kill_in_memory_loses_nothing_that_a_dump_has_taken_out)
{
    kill_and_recover(SMALL ",blackbox=run,memorysize=32m", "disk=false", "rotate", true);
}

Test(deaths, a_kill_in_full_memory_leaves_the_newest)
{
    kill_and_recover(SMALL ",blackbox=run,memorysize=32k", "disk=false", "none", false);
}

Test(deaths, a_crash_dump_needs_no_heap_and_has_all_from_before_the_crash)
{
    for (int round = 0; round < rounds(12); round++) {
        uint64_t committed[WORKER_COUNT];
        int status = end_victim(SMALL ",memorysize=32m", round % 2 ? "disk=false" : "disk=true",
                                round % 2 ? "none" : "rotate", SIGUSR1, committed);
        cr_assert(WIFEXITED(status) && WEXITSTATUS(status) == SIGUSR1, "the status is %#x", status);
        expect_events("crash.jfr", committed, true, true);
    }
}

Test(deaths, a_crash_dump_that_hangs_is_killed_within_two_minutes)
{
    uint64_t committed[WORKER_COUNT];
    int status = end_victim("repository=run/chunks,overflow=block", "disk=true", "stall", SIGUSR1, committed);
    cr_assert_eq(status, SIGKILL, "the status is %#x", status);
    expect_events("crash.jfr", committed, true, true);
}

Test(deaths, an_exit_during_a_dump_or_a_stop_leaves_whole_files)
{
    for (int round = 0; round < rounds(12); round++) {
        uint64_t committed[WORKER_COUNT];
        unlink("out.jfr");
        unlink("dump.jfr");
        cr_assert_eq(
            end_victim(SMALL ",blackbox=run", "filename=out.jfr", round % 2 ? "stop" : "dump", 0, committed),
            0);
        if (round % 2) {
            read_events("out.jfr", NULL);
            continue;
        }
        expect_events("out.jfr", committed, true, false);
        if (count_files("dump.jfr"))
            expect_events("dump.jfr", (uint64_t[WORKER_COUNT]){0}, true, false);
        cr_assert_eq(count_files("run/*.box") + count_files("run/chunks/*") + count_files("*.part"), 0);
    }
}
