/* Built twice, with functions of different names at the same addresses. */
#include <pthread.h>
#include <stdlib.h>

#include "jfrcore.h"

JFRC_EVENT(plugged, "test.Plugged", NULL, NULL, NULL, (string, function, NULL))

#define TEXT(name) #name
#define TEXT_OF(name) TEXT(name)

__attribute__((noinline)) static void FUNCTION(void)
{
    plugged_commit(TEXT_OF(FUNCTION));
}

JFRC_API void work(void)
{
    jfrc_event_set_stack_trace(plugged_type(), true);
    FUNCTION();
}

JFRC_API void record(void)
{
    jfrc_start_file("a.jfr");
}

static void *prepare(void *unused)
{
    if (jfrc_thread_prepare() != JFRC_OK)
        abort();
    return unused;
}

__attribute__((constructor)) static void await_worker(void)
{
    pthread_t worker;
    if (getenv("AWAITS_WORKER") &&
        (pthread_create(&worker, NULL, prepare, NULL) || pthread_join(worker, NULL)))
        abort();
}
