/*
 * Each thread takes a job, works on it, waits for the job's turn and finishes it.
 *
 * `taking` guards `taken`, `has_ended` and the calls of `take`. `lock` guards `finished` and
 * `open_bytes`; a change of them is announced on `progress`. `taking` is locked first. Only the thread
 * whose ticket equals `finished` calls `finish`, which therefore needs no lock of its own.
 */
#include <pthread.h>
#include <sched.h>

#include "jfr/format/sized.h"
#include "jfrcore_reader.h"
#include "os/cancellation.h"

enum {
    DEFAULT_MAX_THREADS = 8,
    MAX_THREADS = 64,
    MAX_OPEN_BYTES = 48 << 20,
    STACK_BYTES = 8 << 20, /* as a main thread has, since a step may run on either; musl gives 128 KiB */
};

struct state {
    struct jfrc_pipeline steps;
    pthread_mutex_t taking;
    uint64_t taken;
    bool has_ended;
    pthread_mutex_t lock;
    pthread_cond_t progress;
    uint64_t finished;
    uint64_t open_bytes;
};

static void *take(struct state *state, uint64_t *ticket, uint64_t *size_bytes)
{
    pthread_mutex_lock(&state->taking);
    pthread_mutex_lock(&state->lock);
    while (state->open_bytes >= MAX_OPEN_BYTES)
        pthread_cond_wait(&state->progress, &state->lock);
    pthread_mutex_unlock(&state->lock);

    *size_bytes = 0;
    void *job = state->has_ended ? NULL : state->steps.take(state->steps.context, size_bytes);
    state->has_ended = !job;
    if (job) {
        *ticket = state->taken++;
        pthread_mutex_lock(&state->lock);
        state->open_bytes += *size_bytes;
        pthread_mutex_unlock(&state->lock);
    }
    pthread_mutex_unlock(&state->taking);
    return job;
}

static void *run_jobs(void *argument)
{
    struct state *state = argument;
    uint64_t ticket = 0;
    uint64_t size_bytes;
    for (void *job; (job = take(state, &ticket, &size_bytes));) {
        state->steps.work(state->steps.context, job);

        pthread_mutex_lock(&state->lock);
        while (state->finished != ticket)
            pthread_cond_wait(&state->progress, &state->lock);
        pthread_mutex_unlock(&state->lock);

        state->steps.finish(state->steps.context, job);

        pthread_mutex_lock(&state->lock);
        state->finished++;
        state->open_bytes -= size_bytes;
        pthread_cond_broadcast(&state->progress);
        pthread_mutex_unlock(&state->lock);
    }
    return NULL;
}

static size_t default_threads(void)
{
    cpu_set_t usable;
    int count = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : DEFAULT_MAX_THREADS;
    return count < DEFAULT_MAX_THREADS ? (size_t)count : DEFAULT_MAX_THREADS;
}

enum jfrc_status jfrc_pipeline_run(const struct jfrc_pipeline *pipeline)
{
    struct state state = {
        .taking = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .progress = PTHREAD_COND_INITIALIZER,
    };
    if (!jfrc_read_sized(&state.steps, sizeof state.steps, pipeline) || !state.steps.take ||
        !state.steps.work || !state.steps.finish)
        return JFRC_ERROR_ARGUMENT;

    int cancellation = jfrc_cancellation_off(); /* the helpers use this stack */
    /* A thread that cannot be started only makes the run slower. */
    size_t wanted = state.steps.threads ? state.steps.threads : default_threads();
    pthread_t helpers[MAX_THREADS - 1];
    size_t started = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (started + 1 < wanted && started + 1 < MAX_THREADS &&
           pthread_create(&helpers[started], &attributes, run_jobs, &state) == 0)
        started++;
    pthread_attr_destroy(&attributes);
    run_jobs(&state);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    pthread_cond_destroy(&state.progress);
    pthread_mutex_destroy(&state.lock);
    pthread_mutex_destroy(&state.taking);
    jfrc_cancellation_restore(cancellation);
    return JFRC_OK;
}
