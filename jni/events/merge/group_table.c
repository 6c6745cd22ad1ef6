#include "jni/events/merge/group_table.h"

#include <stdatomic.h>

#include "jni/events/source/worker.h"
#include "jni/java/java.h"
#include "os/time.h"

enum {
    NAP_NS = 100000,
    JOIN_MS = 1000, /* a debugger may suspend it */
};

static _Atomic uint64_t chunk_count, made_count;
static _Atomic bool is_asked;

static void note_made(uint64_t count)
{
    uint64_t seen = made_count;
    while (seen < count && !atomic_compare_exchange_weak(&made_count, &seen, count))
        continue;
}

void jfrc_group_table_note_chunk(bool is_recording)
{
    uint64_t count = ++chunk_count;
    if (!is_recording)
        note_made(count);
}

bool jfrc_group_table_is_missing(void)
{
    return made_count < chunk_count;
}

void jfrc_group_table_await(uint64_t deadline_ns)
{
    uint64_t count = chunk_count;
    if (made_count < count && !atomic_exchange(&is_asked, true))
        jfrc_worker_wake();
    while (made_count < count && jfrc_monotonic_ns() < deadline_ns)
        jfrc_sleep_until(jfrc_monotonic_ns() + NAP_NS);
    note_made(count);
}

bool jfrc_group_table_make_if_asked(JNIEnv *env)
{
    if (!atomic_exchange(&is_asked, false) || !jfrc_group_table_is_missing())
        return false;
    uint64_t count = chunk_count;
    if (jfrc_java_push_frame(env, 8)) {
        jstring name = jfrc_java_string(env, "jfrcore-groups");
        jobject thread = name ? jfrc_java_new(env, "java/lang/Thread", "(Ljava/lang/String;)V", name) : NULL;
        jfrc_java_call(env, thread, "start", "()V");
        jfrc_java_call(env, thread, "join", "(J)V", (jlong)JOIN_MS);
        (*env)->PopLocalFrame(env, NULL);
    }
    note_made(count);
    return true;
}
