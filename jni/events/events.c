#include "jni/events/events.h"

bool jfrc_events_take_options(const struct jfrc_jvm *jvm, const struct jfrc_options *options)
{
    return jvm && options;
}
