/* The VM's threads: how many there are, where they stand, and what each has used. */
#include <stdlib.h>
#include <unistd.h>

#include "jfr/emit/system.h"
#include "jni/events/periodic/emitters.h"
#include "jni/events/periodic/thread_load.h"
#include "jni/hotspot/management.h"
#include "jni/hotspot/process.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/objects/thread_notes.h"
#include "jni/objects/threads.h"
#include "jni/stacks/stacks.h"
#include "os/clock.h"
#include "os/log.h"

enum {
    DUMP_BYTES_PER_THREAD = 16 << 10 /* some 150 frames */
};

void jfrc_emit_thread_counts(struct jfrc_jvm_request *request)
{
    /* In this order, each is at least the one before, even while threads start. */
    int64_t daemon = jfrc_management_counter(request->env, JFRC_THREADS_DAEMON);
    int64_t live = jfrc_management_counter(request->env, JFRC_THREADS_LIVE);
    int64_t peak = jfrc_management_counter(request->env, JFRC_THREADS_PEAK);
    int64_t started = jfrc_management_counter(request->env, JFRC_THREADS_STARTED);
    if (live != JFRC_UNKNOWN)
        JFRC_EMIT(request, JFRC_NUMBER("activeCount", live), JFRC_NUMBER("daemonCount", daemon),
                  JFRC_NUMBER("accumulatedCount", started), JFRC_NUMBER("peakCount", peak));
}

/* The dump comes as a Java string, and an OutOfMemoryError, even if caught, can end the VM. */
void jfrc_emit_thread_dump(struct jfrc_jvm_request *request)
{
    int64_t live = jfrc_management_counter(request->env, JFRC_THREADS_LIVE);
    if (live == JFRC_UNKNOWN)
        return;
    if (!jfrc_vm_heap_has_room(live * DUMP_BYTES_PER_THREAD)) {
        jfrc_log(JFRC_LOG_INFO, "the heap is nearly full: leaving out a thread dump");
        return;
    }
    struct jfrc_text dump = jfrc_java_text(request->env, jfrc_management_run(request->env, "Thread.print"));
    if (dump.data)
        JFRC_EMIT(request, JFRC_TEXT("result", dump.data));
    jfrc_text_free(dump);
}

struct threads {
    jthread *items; /* for jfrc_jvmti_free() */
    jint count;
};

/* The platform threads that Java code can see, less the excluded ones. */
static struct threads list_threads(const struct jfrc_jvm *jvm, JNIEnv *env)
{
    /* A recording can begin before the main thread's ThreadStart. */
    jthread self = jfrc_thread_current(jvm);
    if (!jfrc_thread_is_virtual(jvm, env, self))
        jfrc_threads_learn_os_id(jvm, self, (uint32_t)gettid());
    jfrc_stacks_prepare(jvm, env); /* for the ids of threads that are older than the agent */
    struct threads threads = {0};
    jint count;
    if ((*jvm->jvmti)->GetAllThreads(jvm->jvmti, &count, &threads.items) != JVMTI_ERROR_NONE)
        return (struct threads){0};
    jfrc_java_count_references(env, count);
    for (jint i = 0; i < count; i++) {
        /* A thread that is being attached has no id yet. */
        if (jfrc_thread_java_id(env, threads.items[i]) > 0 && !jfrc_thread_is_excluded(jvm, threads.items[i]))
            threads.items[threads.count++] = threads.items[i];
    }
    return threads;
}

void jfrc_emit_thread_allocations(struct jfrc_jvm_request *request)
{
    struct threads threads = list_threads(request->jvm, request->env);
    jlong *numbers = threads.count > 0 ? calloc((size_t)threads.count, sizeof *numbers) : NULL;
    for (jint i = 0; numbers && i < threads.count; i++)
        numbers[i] = (jlong)jfrc_thread_java_id(request->env, threads.items[i]);
    bool are_bytes = numbers && jfrc_management_allocated_bytes(request->env, numbers, threads.count);
    for (jint i = 0; are_bytes && i < threads.count; i++) {
        if (numbers[i] >= 0)
            JFRC_EMIT(request, JFRC_NUMBER("allocated", numbers[i]),
                      JFRC_REF("thread", jfrc_thread_ref(request->jvm, request->env, threads.items[i])));
    }
    free(numbers);
    jfrc_jvmti_free(request->jvm->jvmti, threads.items);
}

/* `processors` is 0 until a thread needs it. */
static void emit_thread_load(struct jfrc_jvm_request *request, jthread thread, bool is_last, jint *processors)
{
    struct jfrc_thread_load load;
    if (!jfrc_thread_load_read(request->jvm, request->env, thread, is_last, &load))
        return;
    if (*processors || (*processors = jfrc_vm_processor_count()))
        JFRC_EMIT(request, JFRC_REF("eventThread", jfrc_thread_ref(request->jvm, request->env, thread)),
                  JFRC_REAL("user", load.user / *processors), JFRC_REAL("system", load.system / *processors));
}

void jfrc_emit_thread_loads(struct jfrc_jvm_request *request)
{
    uint64_t begun_ns = jfrc_thread_load_now_ns();
    struct threads threads = list_threads(request->jvm, request->env);
    jint processors = 0;
    for (jint i = 0; i < threads.count; i++)
        emit_thread_load(request, threads.items[i], false, &processors);
    jfrc_jvmti_free(request->jvm->jvmti, threads.items);
    jfrc_thread_load_forget(begun_ns);
}

void jfrc_periodic_on_thread_end(JNIEnv *env, jthread thread)
{
    static struct jfrc_vm_type type = {.name = "jdk.ThreadCPULoad"};
    if (!jfrc_vm_type_is_on(&type) || jfrc_thread_is_excluded(jfrc_jvm_if_ready(), thread))
        return;
    struct jfrc_jvm_request request = {jfrc_jvm_if_ready(), env, &type, jfrc_clock_ticks(), false};
    emit_thread_load(&request, thread, true, &(jint){0});
}
