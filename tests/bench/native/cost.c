/*
 * cost THREADS|turns [FILE.jfr disk|memory [BLACKBOX [TRIGGERS]]]: nanoseconds for an event of an int64, an
 * int32 and 16 characters, as wall time of each of the threads, which run flat out. Prints a line for each
 * round, with jfrcore's figure and LTTng-UST's just after. The last line is the number of events.
 *
 * With `turns`, one thread does a round of jfrcore's for each line of input.
 */
#include <math.h>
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

struct span {
    double start_ns, end_ns;
};

JFRC_EVENT(sample, "bench.Sample", NULL, NULL, NULL, (int64, id, NULL), (int32, size, NULL),
           (string, text, NULL))

static const char *volatile the_text = "sixteen chars ok"; /* so that its length is not known beforehand */
static pthread_barrier_t barrier;

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void commit_round(bool uses_lttng)
{
    const char *text = the_text;
    for (int32_t i = 0; uses_lttng && i < EVENTS; i++)
        lttng_ust_tracepoint(bench, sample, i, i & 1023, text);
    for (int32_t i = 0; !uses_lttng && i < EVENTS; i++)
        sample_commit(i, i & 1023, the_text);
}

/* A round lasts from the first thread's start to the last one's end. */
static void *run(void *own)
{
    struct span *spans = own;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
        pthread_barrier_wait(&barrier);
        spans[round].start_ns = now_ns();
        commit_round(round % 2 == 1);
        spans[round].end_ns = now_ns();
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void take_turns(void)
{
    while (getchar() != EOF) {
        double start_ns = now_ns();
        commit_round(false);
        printf("C %.2f\n", (now_ns() - start_ns) / EVENTS);
        fflush(stdout);
    }
}

static void compare(int count)
{
    pthread_t threads[MAX_THREADS];
    static struct span spans[MAX_THREADS][2 * ROUNDS];
    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run, spans[i]);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        struct span all = spans[0][round];
        for (int i = 1; i < count; i++)
            all = (struct span){fmin(all.start_ns, spans[i][round].start_ns),
                                fmax(all.end_ns, spans[i][round].end_ns)};
        printf("%.2f%c", (all.end_ns - all.start_ns) / EVENTS, (round + 1) % 2 ? ' ' : '\n');
    }
    printf("%d\n", count * ROUNDS * EVENTS);
}

int main(int argc, char **argv)
{
    struct jfrc_recording_opts opts = {.struct_size = sizeof opts,
                                       .path = argc > 3 ? argv[2] : NULL,
                                       .in_memory = argc > 3 && strcmp(argv[3], "memory") == 0,
                                       .blackbox = argc > 4 ? argv[4] : NULL,
                                       .triggers = argc > 5 ? argv[5] : NULL};
    bool takes_turns = argc > 1 && strcmp(argv[1], "turns") == 0;
    int count = argc > 1 ? atoi(argv[1]) : 0;
    if ((count < 1 && !takes_turns) || count > MAX_THREADS || (opts.path && jfrc_start(&opts) != JFRC_OK))
        return EXIT_FAILURE;
    if (takes_turns)
        take_turns();
    else
        compare(count);
    return EXIT_SUCCESS;
}
