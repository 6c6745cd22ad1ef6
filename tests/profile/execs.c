/*
 * execs PROGRAM ENDING: a program with its own recording, whose exec() of PROGRAM fails while a second thread
 * commits. It prints how many events there were. The ending "abort" has the file written like a crash dump.
 */
#include <errno.h>
#include <jfrcore.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

JFRC_EVENT(step, "test.Step", "Step", NULL, NULL, (int32, number, "Number"))

static _Atomic int count;
static _Atomic bool is_done;

static void *commit(void *unused)
{
    for (; !is_done; usleep(200))
        step_commit(count++);
    return unused;
}

/* The library holds a lock meanwhile. */
static void abort_in_log(void *context, enum jfrc_log_level level, const char *message)
{
    (void)context, (void)level, (void)message;
    abort();
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc != 3 || jfrc_start_file("own.jfr") != JFRC_OK)
        return EXIT_FAILURE;
    step_commit(count++);
    pthread_create(&thread, NULL, commit, NULL);
    for (int i = 0; i < 3; i++) {
        errno = 0;
        if (execlp(argv[1], argv[1], (char *)NULL) != -1 || (errno != ENOENT && errno != EACCES))
            return EXIT_FAILURE;
        step_commit(count++);
    }
    is_done = true;
    pthread_join(thread, NULL);
    printf("%d\n", count);
    fflush(stdout);
    if (strcmp(argv[2], "abort") == 0) {
        jfrc_set_log(JFRC_LOG_ERROR, abort_in_log, NULL);
        jfrc_dump(NULL);
    }
    return jfrc_stop();
}
