#include "jfr/api/tasks.h"

#include <semaphore.h>
#include <stdlib.h>
#include <utlist.h>

#include "buffers/os.h"
#include "jfr/api/process.h"
#include "jfr/api/session.h"
#include "jfr/api/types.h"
#include "jfr/log.h"

/* One for each type that has ever been periodic; never freed, so the list can be walked across a call. */
struct periodic {
    const struct jfrc_event_type *type;
    jfrc_periodic_fn *emit;
    void *context;
    uint64_t period_ns, due_ns;
    struct periodic *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* not held while `emit` runs */
static pthread_cond_t has_returned = PTHREAD_COND_INITIALIZER;
static struct periodic *periodics;
static const struct periodic *running;
static pthread_t thread;

static _Atomic bool is_started;
static _Atomic bool must_end_session;
static sem_t wake_up; /* a semaphore, because a signal handler may post to one */

/* Returns when the next is due. */
static uint64_t run_periodics(void)
{
    uint64_t next_ns = JFRC_NEVER;
    pthread_mutex_lock(&lock);
    for (struct periodic *each = periodics; each; each = each->next) {
        uint64_t now_ns = jfrc_monotonic_ns();
        if (each->emit && now_ns >= each->due_ns) {
            /* Keep the rhythm, but do not catch up. */
            each->due_ns =
                (each->due_ns + each->period_ns > now_ns ? each->due_ns : now_ns) + each->period_ns;
            struct periodic call = *each;
            running = each;
            pthread_mutex_unlock(&lock);
            if (jfrc_event_is_enabled(call.type))
                call.emit(call.context);
            pthread_mutex_lock(&lock);
            running = NULL;
            pthread_cond_broadcast(&has_returned);
        }
        if (each->emit && each->due_ns < next_ns)
            next_ns = each->due_ns;
    }
    pthread_mutex_unlock(&lock);
    return next_ns;
}

static void *run(void *unused __attribute__((unused)))
{
    for (;;) {
        if (atomic_exchange(&must_end_session, false))
            jfrc_session_end(JFRC_ENDING_CRASH);
        const struct jfrc_front *front = jfrc_process_front();
        if (front && jfrc_recorder_should_rotate(jfrc_process_if_any()->recorder))
            front->on_chunk_full();
        uint64_t session_ns = jfrc_session_tick(), periodic_ns = run_periodics();
        struct timespec deadline = jfrc_timespec_of(session_ns < periodic_ns ? session_ns : periodic_ns);
        sem_clockwait(&wake_up, CLOCK_MONOTONIC, &deadline);
    }
    return NULL;
}

bool jfrc_tasks_start(void)
{
    jfrc_process_watch_forks();
    pthread_mutex_lock(&lock);
    if (!is_started && sem_init(&wake_up, 0, 0) == 0 &&
        jfrc_start_thread(&thread, JFRC_TASKS_NAME, run, NULL) == 0) {
        pthread_detach(thread);
        is_started = true;
    }
    pthread_mutex_unlock(&lock);
    return is_started;
}

void jfrc_tasks_wake(void)
{
    if (is_started)
        sem_post(&wake_up);
}

void jfrc_tasks_end_session(void)
{
    must_end_session = true;
    jfrc_tasks_wake();
}

enum jfrc_status jfrc_event_set_periodic(struct jfrc_event_type *type, uint64_t period_ms,
                                         jfrc_periodic_fn *emit, void *context)
{
    if (!type || (emit && (period_ms == 0 || period_ms > INT64_MAX / JFRC_NS_PER_MS))) {
        jfrc_log(JFRC_LOG_ERROR, "a periodic event needs a type, and a period of at least 1 ms");
        return JFRC_ERROR_ARGUMENT;
    }
    bool has_thread = !emit || jfrc_tasks_start();
    struct periodic *entry;
    pthread_mutex_lock(&lock);
    LL_SEARCH_SCALAR(periodics, entry, type, type);
    if (!entry && has_thread && (entry = calloc(1, sizeof *entry)))
        LL_APPEND(periodics, entry);
    if (entry) {
        uint64_t period_ns = period_ms * JFRC_NS_PER_MS;
        *entry =
            (struct periodic){type, emit, context, period_ns, jfrc_monotonic_ns() + period_ns, entry->next};
    }
    while (entry && running == entry && !pthread_equal(thread, pthread_self()))
        pthread_cond_wait(&has_returned, &lock);
    pthread_mutex_unlock(&lock);
    jfrc_tasks_wake();
    if (!entry || !has_thread)
        jfrc_log(JFRC_LOG_ERROR, "cannot make %s periodic: out of memory or threads", type->def.name);
    return entry && has_thread ? JFRC_OK : JFRC_ERROR_MEMORY;
}

/* The hooks stay, and run again once the child starts a recording. */
void jfrc_tasks_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    has_returned = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    running = NULL;
    is_started = must_end_session = false;
}
