#include "jni/events/events.h"

bool jfrc_events_take_options(const struct jfrc_jvm *jvm, const struct jfrc_options *options)
{
    return jvm && options;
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
    (void)descriptor;
    (void)size;
}
