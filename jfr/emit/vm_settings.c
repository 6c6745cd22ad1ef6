#include "jfr/emit/vm_settings.h"

#include <stddef.h>

static struct jfrc_event_settings all[JFRC_FIRST_JAVA_TYPE_ID];

_Atomic bool jfrc_may_sample_threads = true;

struct jfrc_event_settings *jfrc_event_settings(int64_t type_id)
{
    return type_id >= 0 && type_id < JFRC_FIRST_JAVA_TYPE_ID ? &all[type_id] : NULL;
}
