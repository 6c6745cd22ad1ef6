/* Built twice, with functions of different names at the same addresses. */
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
