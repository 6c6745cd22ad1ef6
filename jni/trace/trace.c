#include "jni/trace/trace.h"

bool jfrc_trace_take_options(const struct jfrc_jvm *jvm, const struct jfrc_options *options)
{
    return jvm && options;
}
