/* A library whose fork handler gives each child a recording. It has the program's main() too. */
#include <jfrcore.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

JFRC_EVENT(step, "test.Step", NULL, NULL, NULL, (int64, number, NULL))

static void start_in_child(void)
{
    if (jfrc_start_file("child.jfr") != JFRC_OK)
        abort();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, start_in_child);
}

__attribute__((visibility("default"))) int main(void)
{
    int status = -1, go[2];
    if (pipe(go) != 0 || jfrc_start_file("parent.jfr") != JFRC_OK)
        return EXIT_FAILURE;
    step_commit(1);
    if (fork() == 0) {
        step_commit(2);
        return read(go[0], &(char){0}, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    bool has_stopped = jfrc_stop() == JFRC_OK; /* first, so that the child could overwrite its file */
    return write(go[1], "", 1) == 1 && wait(&status) > 0 && status == 0 && has_stopped ? EXIT_SUCCESS
                                                                                       : EXIT_FAILURE;
}
