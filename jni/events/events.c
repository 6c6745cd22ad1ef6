#include "jni/events/events.h"

#include "jni/events/vm_event.h"
#include "jni/facts/facts.h"

bool jfrc_events_take_options(const struct jfrc_jvm *jvm, const struct jfrc_options *options)
{
    return jvm && jfrc_facts_take_options(options);
}

void jfrc_events_begin(JNIEnv *env)
{
    (void)env;
}
void jfrc_events_end(JNIEnv *env)
{
    (void)env;
}
void jfrc_events_catch_up(JNIEnv *env)
{
    (void)env;
}
void jfrc_events_learn_types(const uint8_t *descriptor, size_t size)
{
    jfrc_vm_types_learn(descriptor, size);
}
