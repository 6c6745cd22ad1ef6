/*
 * cost jfrcore|lttng THREADS [FILE.jfr disk|memory [BLACKBOX]]: nanoseconds for an event of an int64, an
 * int32 and 16 characters, as wall time of each of the threads, which run flat out. Prints the best of the
 * rounds, the number of events, and the mean of the rounds. `run` sets LTTng up.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "jfrcore.h"

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/native/tracepoint.h"

enum {
    ROUNDS = 20,
    EVENTS = 200000,
    MAX_THREADS = 16,
};

JFRC_EVENT(sample, "bench.Sample", NULL, NULL, NULL, (int64, id, NULL), (int32, size, NULL),
           (string, text, NULL))

static const char *volatile the_text = "sixteen chars ok"; /* so that its length is not known beforehand */
static bool uses_lttng;
static pthread_barrier_t barrier;
static double mean_ns;

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void commit_round(void)
{
    const char *text = the_text;
    for (int32_t i = 0; uses_lttng && i < EVENTS; i++)
        lttng_ust_tracepoint(bench, sample, i, i & 1023, text);
    for (int32_t i = 0; !uses_lttng && i < EVENTS; i++)
        sample_commit(i, i & 1023, the_text);
}

static void *run(void *best_ns)
{
    for (int round = 0; round < ROUNDS; round++) {
        nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
        pthread_barrier_wait(&barrier);
        double start_ns = now_ns();
        commit_round();
        bool is_one = pthread_barrier_wait(&barrier) != 0; /* of the threads */
        double ns = (now_ns() - start_ns) / EVENTS;
        if (is_one)
            mean_ns += ns / ROUNDS;
        *(double *)best_ns = round == 0 || ns < *(double *)best_ns ? ns : *(double *)best_ns;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int count = argc > 2 ? atoi(argv[2]) : 0;
    struct jfrc_recording_opts opts = {.struct_size = sizeof opts,
                                       .path = argc > 4 ? argv[3] : NULL,
                                       .in_memory = argc > 4 && strcmp(argv[4], "memory") == 0,
                                       .blackbox = argc > 5 ? argv[5] : NULL};
    if (count < 1 || count > MAX_THREADS || (opts.path && jfrc_start(&opts) != JFRC_OK))
        return EXIT_FAILURE;
    uses_lttng = strcmp(argv[1], "lttng") == 0;
    pthread_t threads[MAX_THREADS];
    double best_ns[MAX_THREADS], worst_ns = 0;
    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run, &best_ns[i]);
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        worst_ns = best_ns[i] > worst_ns ? best_ns[i] : worst_ns;
    }
    printf("%.2f %d %.2f\n", worst_ns, count * ROUNDS * EVENTS, mean_ns);
    return EXIT_SUCCESS;
}
