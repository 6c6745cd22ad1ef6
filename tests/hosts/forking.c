/*
 * forking fork|daemon|worker|iterate: for `jfrc record`, and for builds that the other tests cannot have: at
 * a fixed address, and under a leak checker.
 */
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "jfrcore.h"

JFRC_EVENT(step, "test.Step", NULL, NULL, NULL, (int64, number, NULL))

static int (*volatile detach)(int, int);
static _Atomic pid_t caller;

/* Then no word of the stack keeps anything of ours reachable. */
__attribute__((noinline)) static void wipe_stack(void)
{
    volatile char bytes[1 << 16];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 0;
}

/* In the parent, the child's status. */
static int fork_and_run(void (*run)(void))
{
    int status = 0;
    if (fork() > 0)
        wait(&status);
    else
        run();
    return status;
}

static void note_caller(void *unused)
{
    (void)unused;
    caller = getpid();
}

static void work(void)
{
    while (!jfrc_is_recording() &&
           jfrc_stop() == JFRC_ERROR_STATE) /* which must not end that of `jfrc record` */
        continue;
    usleep(50000);
    if (caller == getpid() || jfrc_start_file("b.jfr") != JFRC_OK)
        _exit(EXIT_FAILURE);
    while (caller != getpid())
        usleep(1000);
    if (jfrc_stop() != JFRC_OK)
        _exit(EXIT_FAILURE);
    caller = 0;
    jfrc_start_file("missing/c.jfr");
    usleep(50000);
    if (caller)
        _exit(EXIT_FAILURE);
}

static void end_at_once(void)
{
    _exit(EXIT_SUCCESS);
}

/* The first fork that takes a second has found our thread stuck. */
static void fork_until_held_up(void)
{
    struct timespec before, after;
    do {
        clock_gettime(CLOCK_MONOTONIC, &before);
        fork_and_run(end_at_once);
        clock_gettime(CLOCK_MONOTONIC, &after);
    } while ((after.tv_sec - before.tv_sec) * 1000 + (after.tv_nsec - before.tv_nsec) / 1000000 < 990);
    end_at_once();
}

static int fork_under_the_lock(struct dl_phdr_info *file, size_t size, void *status)
{
    (void)file, (void)size;
    *(int *)status = fork_and_run(fork_until_held_up);
    return 1;
}

int main(int argc, char **argv)
{
    struct jfrc_recording_opts opts = {.struct_size = sizeof opts, .path = "a.jfr", .repository = "."};
    int status = 0;
    step_type();
    if (argc != 2 || jfrc_start(&opts) != JFRC_OK)
        return EXIT_FAILURE;
    step_commit(0);
    jfrc_rotate();
    detach = daemon;
    if (strcmp(argv[1], "daemon") == 0) {
        status = detach(1, 1);
    } else if (strcmp(argv[1], "worker") == 0) {
        jfrc_event_set_periodic(step_type(), 1, note_caller, NULL);
        status = fork_and_run(work);
    } else if (strcmp(argv[1], "iterate") == 0) {
        dl_iterate_phdr(fork_under_the_lock, &status);
    } else {
        status = fork_and_run(wipe_stack);
    }
    step_commit(1);
    wipe_stack();
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
