/* linked FILE CPU_NS WALL_NS: a program that asks for its own profile, twice, and has an event of its own. */
#include <jfrcore.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "work.h"

JFRC_EVENT(job, "test.Job", "Job", NULL, NULL, (int32, number, "Number"))

KEPT static void in_job(void)
{
    spin(100000);
}

KEPT static void *after_job(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    jfrc_thread_profile();
    spin(100000);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    struct jfrc_recording_opts opts = {.struct_size = sizeof opts,
                                       .path = argv[1],
                                       .cpu_interval_ns = strtoull(argv[2], NULL, 10),
                                       .wall_interval_ns = strtoull(argv[3], NULL, 10)};
    if (jfrc_start(&opts) != JFRC_OK || jfrc_stop() != JFRC_OK || jfrc_start(&opts) != JFRC_OK)
        return EXIT_FAILURE;
    uint64_t start = job_begin();
    in_job();
    job_end(start, 1);
    jfrc_rotate();
    pthread_t thread;
    pthread_create(&thread, NULL, after_job, NULL);
    pthread_join(thread, NULL);
    return jfrc_stop();
}
