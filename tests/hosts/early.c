/* With IS_LIBRARY, one whose constructor records and sets a periodic function. Else a program that needs it.
 */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "jfrcore.h"

JFRC_API void await_a_call(void);

#ifdef IS_LIBRARY
JFRC_EVENT(beat, "test.Beat", NULL, NULL, NULL)

static _Atomic int call_count;

static void count(void *unused)
{
    (void)unused;
    call_count++;
}

static void destroy_globals(void)
{
    int before = call_count;
    usleep(50000);
    if (call_count != before)
        _exit(EXIT_FAILURE);
}

__attribute__((constructor)) static void make_globals(void)
{
    atexit(destroy_globals);
    jfrc_start(
        &(struct jfrc_recording_opts){.struct_size = sizeof(struct jfrc_recording_opts), .in_memory = true});
    jfrc_event_set_periodic(beat_type(), 1, count, NULL);
}

void await_a_call(void)
{
    while (call_count == 0)
        usleep(1000);
}
#else
int main(void)
{
    await_a_call();
    return EXIT_SUCCESS;
}
#endif
