/* forking fork|daemon: for builds that the other tests cannot have, at a fixed address and under a leak
 * checker. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jfrcore.h"

JFRC_EVENT(step, "test.Step", NULL, NULL, NULL, (int64, number, NULL))

static int (*volatile detach)(int, int);

/* Then no word of the stack keeps anything of ours reachable. */
__attribute__((noinline)) static void wipe_stack(void)
{
    volatile char bytes[1 << 16];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 0;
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
    if (strcmp(argv[1], "daemon") == 0)
        status = detach(1, 1);
    else if (fork() > 0)
        wait(&status);
    step_commit(1);
    wipe_stack();
    return status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
