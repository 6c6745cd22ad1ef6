#include "jni/events/source/worker.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "jni/jdk/jvm.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/private_file.h"
#include "os/thread.h"
#include "os/time.h"

#define NAME "jfrcore-events"

enum {
    GATHER_MS = 20,
    CATCH_UP_MS = 2000,
};

static _Thread_local bool is_worker;
static const struct jfrc_worker_jobs *the_jobs;
static sem_t alarm_bell;
static _Atomic bool is_retired;
static _Atomic bool is_idle; /* it has no time set at which to look for work */

/* A round is one pass over all that there is to do. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t round_ended = PTHREAD_COND_INITIALIZER;
static _Atomic uint64_t rounds_begun;
static uint64_t rounds_ended;

bool jfrc_is_worker(void)
{
    return is_worker;
}

void jfrc_worker_wake(void)
{
    sem_post(&alarm_bell);
}

void jfrc_worker_wake_soon(void)
{
    if (is_idle && atomic_exchange(&is_idle, false))
        jfrc_worker_wake();
}

bool jfrc_worker_catch_up(void)
{
    uint64_t wanted = rounds_begun + 1, deadline_ns = jfrc_monotonic_ns() + CATCH_UP_MS * JFRC_NS_PER_MS;
    jfrc_worker_wake();
    pthread_mutex_lock(&lock);
    while (rounds_ended < wanted && jfrc_wait_until(&round_ended, &lock, deadline_ns))
        continue;
    bool has_caught_up = rounds_ended >= wanted;
    pthread_mutex_unlock(&lock);
    return has_caught_up;
}

static void end_round(uint64_t round)
{
    pthread_mutex_lock(&lock);
    rounds_ended = round;
    pthread_cond_broadcast(&round_ended);
    pthread_mutex_unlock(&lock);
}

void jfrc_worker_retire(void)
{
    is_retired = true;
    if (the_jobs)
        jfrc_worker_wake();
}

/* At its exit, HotSpot waits 300 ms for a thread that is in native code, and not for one that is parked. */
static void park_for_good(JNIEnv *env)
{
    end_round(UINT64_MAX);
    jclass class = (*env)->FindClass(env, "java/util/concurrent/locks/LockSupport");
    jmethodID park = class ? (*env)->GetStaticMethodID(env, class, "park", "()V") : NULL;
    if (park)
        (*env)->CallStaticVoidMethod(env, class, park);
    for (;;)
        pause();
}

static void *run(void *unused JFRC_UNUSED)
{
    is_worker = true;
    JNIEnv *env = jfrc_jvm_join(jfrc_jvm_if_ready(), NAME);
    if (!env) {
        jfrc_log(JFRC_LOG_WARNING, "the VM's events are not recorded: it refuses the thread " NAME);
        end_round(UINT64_MAX);
        return NULL;
    }
    jfrc_files_keep_nursery(true);
    for (;;) {
        if (is_retired)
            park_for_good(env);
        uint64_t round = ++rounds_begun;
        the_jobs->run(env);
        /* Said before the last look, so that whoever submits after it rings the bell. */
        is_idle = true;
        bool has_written = the_jobs->write_pending && the_jobs->write_pending(env);
        end_round(round);

        uint64_t due_ns = the_jobs->due_ns(), soon_ns = jfrc_monotonic_ns() + GATHER_MS * JFRC_NS_PER_MS;
        if (has_written && soon_ns < due_ns)
            due_ns = soon_ns;
        if (due_ns <= soon_ns)
            is_idle = false;
        struct timespec deadline = jfrc_timespec_of(due_ns);
        if (due_ns == JFRC_NEVER)
            sem_wait(&alarm_bell);
        else
            sem_clockwait(&alarm_bell, CLOCK_MONOTONIC, &deadline);
    }
}

bool jfrc_worker_start(const struct jfrc_worker_jobs *jobs)
{
    the_jobs = jobs;
    sem_init(&alarm_bell, 0, 0);
    int error = jfrc_start_thread(NULL, NAME, run, NULL);
    if (error)
        jfrc_log(JFRC_LOG_WARNING, "the VM's events are not recorded: cannot start a thread: %s",
                 strerror(error));
    return !error;
}
