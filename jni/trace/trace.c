#include "jni/trace/trace.h"

#include <pthread.h>
#include <string.h>

#include "jni/trace/interpose.h"
#include "jni/trace/points.h"
#include "jni/trace/record.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_interposed;

bool jfrc_trace_take_options(const struct jfrc_jvm *jvm, const struct jfrc_options *options)
{
    if (!jfrc_options_find(options, "jvmtitrace"))
        return true;
    pthread_mutex_lock(&lock);
    unsigned char kinds[JFRC_POINT_COUNT];
    for (int point = 0; point < JFRC_POINT_COUNT; point++)
        kinds[point] = jfrc_trace_kinds[point];
    bool is_right = true;
    for (size_t i = 0; is_right && i < options->count; i++) {
        if (strcmp(options->items[i].key, "jvmtitrace") == 0)
            is_right = jfrc_trace_parse(options->items[i].text, kinds);
    }
    for (int point = 0; is_right && point < JFRC_POINT_COUNT; point++)
        jfrc_trace_kinds[point] = kinds[point];
    if (is_right && !is_interposed) {
        jfrc_trace_prepare_recording(jvm);
        jfrc_trace_interpose(jvm);
        is_interposed = true;
    }
    pthread_mutex_unlock(&lock);
    return is_right;
}
