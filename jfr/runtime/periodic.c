#include "jfr/runtime/periodic.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

#include "jfr/runtime/tasks.h"
#include "os/fence.h"
#include "os/fork.h"
#include "os/loaded_files.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/service.h"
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
static const struct periodic *_Atomic running; /* set before `has_ended` and `is_suspended` are read */
static uint64_t return_count;
static _Atomic bool has_ended, is_suspended;
static _Thread_local bool is_in_emit;
static bool is_allowed;
static _Atomic uint64_t detach_deadline_ns;

/* Returns when the next is due. */
static uint64_t run_periodics(void)
{
    if (jfrc_monotonic_ns() < detach_deadline_ns && getsid(0) != getpid())
        return jfrc_monotonic_ns() + JFRC_NS_PER_MS;
    uint64_t next_ns = JFRC_NEVER;
    jfrc_lock(&lock);
    for (struct periodic *each = periodics; each && is_allowed && !has_ended && !is_suspended;
         each = each->next) {
        uint64_t now_ns = jfrc_monotonic_ns();
        if (each->emit && now_ns >= each->due_ns) {
            /* Keep the rhythm, but do not catch up. */
            each->due_ns =
                (each->due_ns + each->period_ns > now_ns ? each->due_ns : now_ns) + each->period_ns;
            struct periodic call = *each;
            running = each;
            jfrc_unlock(&lock);
            is_in_emit = true;
            if (call.type->is_on && !has_ended && !is_suspended)
                call.emit(call.context);
            is_in_emit = false;
            jfrc_lock(&lock);
            running = NULL;
            return_count++;
            pthread_cond_broadcast(&has_returned);
        }
        if (each->emit && each->due_ns < next_ns)
            next_ns = each->due_ns;
    }
    jfrc_unlock(&lock);
    return next_ns;
}

static struct jfrc_service service = JFRC_SERVICE(JFRC_TASKS_NAME, run_periodics);

void jfrc_periodic_allow(bool allows)
{
    jfrc_lock(&lock);
    is_allowed = allows;
    if (!allows)
        jfrc_service_stop(&service);
    bool lacks_thread = allows && periodics && !jfrc_service_start(&service);
    jfrc_service_wake(&service);
    jfrc_unlock(&lock);
    if (lacks_thread)
        jfrc_log(JFRC_LOG_ERROR, "periodic events are not recorded: cannot start a thread");
}

static void await_running_call(void)
{
    uint64_t deadline_ns = jfrc_monotonic_ns() + JFRC_NS_PER_SECOND;
    while (running && !is_in_emit && jfrc_monotonic_ns() < deadline_ns)
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
}

void jfrc_periodic_suspend(bool suspends)
{
    is_suspended = suspends;
    if (!suspends)
        jfrc_service_wake(&service);
    else if (!has_ended)
        await_running_call();
}

void jfrc_periodic_await_detaching(void)
{
    detach_deadline_ns = jfrc_monotonic_ns() + 5 * JFRC_NS_PER_SECOND;
}

void jfrc_periodic_end(void)
{
    if (!atomic_exchange(&has_ended, true))
        await_running_call();
}

static void end_first(void *unused JFRC_UNUSED)
{
    jfrc_periodic_end();
}

/* exit() goes from the newest to the oldest, so this comes before the end of each global that exists now. */
static void end_before_present_globals(void)
{
    static _Atomic uint64_t count; /* each takes memory for good */
    uint64_t number = count++;
    if (number == 0)
        jfrc_precede_library_destructors(end_first);
    if (number < JFRC_MAX_EVENT_TYPES)
        jfrc_at_exit(jfrc_periodic_end);
}

bool jfrc_periodic_set(const struct jfrc_event_type *type, uint64_t period_ns, jfrc_periodic_fn *emit,
                       void *context)
{
    struct periodic *entry;
    if (emit)
        end_before_present_globals();
    jfrc_lock(&lock);
    bool has_thread = !emit || !is_allowed || jfrc_service_start(&service);
    LL_SEARCH_SCALAR(periodics, entry, type, type);
    if (!entry && has_thread && (entry = calloc(1, sizeof *entry)))
        LL_APPEND(periodics, entry);
    if (entry) {
        entry->emit = NULL; /* so that no child that is forked meanwhile pairs it with another's context */
        jfrc_fence_stores();
        *entry =
            (struct periodic){type, NULL, context, period_ns, jfrc_monotonic_ns() + period_ns, entry->next};
        jfrc_fence_stores();
        entry->emit = emit;
    }
    /* Only for that one call: the next may have begun before this thread wakes. */
    for (uint64_t before = return_count; entry && running == entry && !is_in_emit && return_count == before;)
        pthread_cond_wait(&has_returned, &lock);
    jfrc_unlock(&lock);
    jfrc_service_wake(&service);
    return entry && has_thread;
}

/* `has_ended` stays: if the parent is exiting, some globals are gone here too. */
JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    has_returned = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    running = NULL;
    is_allowed = false;
    detach_deadline_ns = 0;
    jfrc_service_forget(&service);
}
