#include <criterion/criterion.h>
#include <sched.h>
#include <stdatomic.h>

#include "jfrcore_reader.h"

enum {
    JOB_COUNT = 200,
};

struct jobs {
    uint64_t size_bytes;
    int results[JOB_COUNT];
    int taken;
    int finished_in_order;
    int most_open;
    atomic_int open;
    atomic_bool is_second_done;
};

static void *take(void *context, uint64_t *size_bytes)
{
    struct jobs *jobs = context;
    if (jobs->taken == JOB_COUNT)
        return NULL;
    int open = ++jobs->open;
    jobs->most_open = open > jobs->most_open ? open : jobs->most_open;
    *size_bytes = jobs->size_bytes;
    return &jobs->results[jobs->taken++];
}

/* The first job waits for the second, which only another thread can do. */
static void work(void *context, void *job)
{
    struct jobs *jobs = context;
    int *result = job;
    *result = (int)(result - jobs->results);
    while (*result == 0 && !jobs->is_second_done)
        sched_yield();
    if (*result == 1)
        jobs->is_second_done = true;
}

static void finish(void *context, void *job)
{
    struct jobs *jobs = context;
    jobs->finished_in_order += *(int *)job == jobs->finished_in_order;
    jobs->open--;
}

static void run_with_eight_threads(struct jobs *jobs)
{
    struct jfrc_pipeline pipeline = {sizeof pipeline, 8, jobs, take, work, finish};
    cr_assert_eq(jfrc_pipeline_run(&pipeline), JFRC_OK);
    cr_expect_eq(jobs->finished_in_order, JOB_COUNT);
}

Test(pipeline, work_overlaps_and_finishes_in_order, .timeout = 60)
{
    struct jobs jobs = {.size_bytes = 1};
    run_with_eight_threads(&jobs);
    cr_expect(jobs.most_open >= 2 && jobs.most_open <= 8);
}

Test(pipeline, large_jobs_are_not_taken_far_ahead, .timeout = 60)
{
    struct jobs jobs = {.size_bytes = 30 << 20};
    run_with_eight_threads(&jobs);
    cr_expect_eq(jobs.most_open, 2);
}

Test(pipeline, a_missing_step_is_refused)
{
    struct jfrc_pipeline pipeline = {sizeof pipeline, .take = take, .work = work};
    cr_expect_eq(jfrc_pipeline_run(&pipeline), JFRC_ERROR_ARGUMENT);
}
