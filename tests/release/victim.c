/* victim BOX_DIR: commits events with stacks from several threads, forks, and waits to be killed. */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <jfrcore.h>

JFRC_EVENT(step, "test.Step", "Step", "Test", NULL, (int32, number, "Number"))

static void *commit(void *first)
{
    for (int i = 0; i < 1000; i++)
        step_commit(*(int *)first + i);
    return NULL;
}

int main(int argc, char **argv)
{
    jfrc_event_set_stack_trace(step_type(), true);
    struct jfrc_recording_opts opts = {.struct_size = sizeof opts, .blackbox = argv[argc - 1]};
    if (jfrc_start(&opts) != JFRC_OK)
        return 1;
    pthread_t threads[4];
    int firsts[] = {0, 1000, 2000, 3000};
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, commit, &firsts[i]);
    int status;
    pid_t child = fork();
    if (child == 0)
        _exit(jfrc_is_recording());
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    puts(waitpid(child, &status, 0) == child && status == 0 ? "ready" : "the child of a fork records");
    fflush(stdout);
    return getchar();
}
