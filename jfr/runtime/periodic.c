#include "jfr/runtime/periodic.h"

#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

#include "jfr/runtime/tasks.h"
#include "os/thread.h"
#include "os/time.h"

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
static _Thread_local bool is_in_emit;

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
            is_in_emit = true;
            if (call.type->is_on)
                call.emit(call.context);
            is_in_emit = false;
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

bool jfrc_periodic_set(const struct jfrc_event_type *type, uint64_t period_ns, jfrc_periodic_fn *emit,
                       void *context)
{
    bool has_thread = !emit || jfrc_tasks_start(JFRC_TASK_PERIODIC, run_periodics);
    struct periodic *entry;
    pthread_mutex_lock(&lock);
    LL_SEARCH_SCALAR(periodics, entry, type, type);
    if (!entry && has_thread && (entry = calloc(1, sizeof *entry)))
        LL_APPEND(periodics, entry);
    if (entry)
        *entry =
            (struct periodic){type, emit, context, period_ns, jfrc_monotonic_ns() + period_ns, entry->next};
    while (entry && running == entry && !is_in_emit)
        pthread_cond_wait(&has_returned, &lock);
    pthread_mutex_unlock(&lock);
    jfrc_tasks_wake();
    return entry && has_thread;
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    has_returned = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    running = NULL;
}
