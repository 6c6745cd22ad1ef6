/* The VM's threads: how many there are, where they stand, and what each has used. */
#include "jni/objects/threads.h"

#include <stdlib.h>

#include "jfr/log.h"
#include "jfr/recorder/clock.h"
#include "jni/facts/emitters.h"
#include "jni/facts/facts.h"
#include "jni/facts/management.h"
#include "jni/facts/thread_load.h"
#include "jni/stacks/vm_structs.h"

enum {
    DUMP_BYTES_PER_THREAD = 16 << 10 /* some 150 frames */
};

void jfrc_emit_thread_counts(struct jfrc_fact *fact)
{
    /* In this order, each is at least the one before, even while threads start. */
    int64_t daemon = jfrc_management_counter(fact->env, JFRC_THREADS_DAEMON);
    int64_t live = jfrc_management_counter(fact->env, JFRC_THREADS_LIVE);
    int64_t peak = jfrc_management_counter(fact->env, JFRC_THREADS_PEAK);
    int64_t started = jfrc_management_counter(fact->env, JFRC_THREADS_STARTED);
    if (live != JFRC_UNKNOWN)
        JFRC_FACT(fact, JFRC_NUMBER("activeCount", live), JFRC_NUMBER("daemonCount", daemon),
                  JFRC_NUMBER("accumulatedCount", started), JFRC_NUMBER("peakCount", peak));
}

static bool heap_has_room(int64_t bytes)
{
    jlong(JNICALL * limit)(void) = jfrc_vm_symbol("JVM_MaxMemory");
    jlong(JNICALL * committed)(void) = jfrc_vm_symbol("JVM_TotalMemory");
    jlong(JNICALL * unused)(void) = jfrc_vm_symbol("JVM_FreeMemory");
    return limit && committed && unused && limit() - committed() + unused() >= bytes;
}

/* The dump comes as a Java string, and an OutOfMemoryError, even if caught, can end the VM. */
void jfrc_emit_thread_dump(struct jfrc_fact *fact)
{
    int64_t live = jfrc_management_counter(fact->env, JFRC_THREADS_LIVE);
    if (live == JFRC_UNKNOWN)
        return;
    if (!heap_has_room(live * DUMP_BYTES_PER_THREAD)) {
        jfrc_log(JFRC_LOG_INFO, "the heap is nearly full: leaving out a thread dump");
        return;
    }
    struct jfrc_text dump = jfrc_java_text(fact->env, jfrc_management_run(fact->env, "Thread.print"));
    if (dump.data)
        JFRC_FACT(fact, JFRC_TEXT("result", dump.data));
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
    if (!jfrc_thread_is_virtual(jvm, env, jfrc_thread_current(jvm)))
        jfrc_threads_note_os_id(jvm->jvmti);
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

void jfrc_emit_thread_allocations(struct jfrc_fact *fact)
{
    struct threads threads = list_threads(fact->jvm, fact->env);
    jlong *numbers = threads.count > 0 ? calloc((size_t)threads.count, sizeof *numbers) : NULL;
    for (jint i = 0; numbers && i < threads.count; i++)
        numbers[i] = (jlong)jfrc_thread_java_id(fact->env, threads.items[i]);
    bool are_bytes = numbers && jfrc_management_allocated_bytes(fact->env, numbers, threads.count);
    for (jint i = 0; are_bytes && i < threads.count; i++) {
        if (numbers[i] >= 0)
            JFRC_FACT(fact, JFRC_NUMBER("allocated", numbers[i]),
                      JFRC_REF("thread", jfrc_thread_ref(fact->jvm, fact->env, threads.items[i])));
    }
    free(numbers);
    jfrc_jvmti_free(fact->jvm->jvmti, threads.items);
}

/* As Runtime.availableProcessors(), or 0. */
static jint processor_count(void)
{
    jint(JNICALL * count)(void) = jfrc_vm_symbol("JVM_ActiveProcessorCount");
    return count ? count() : 0;
}

/* `processors` is 0 until a thread needs it. */
static void emit_thread_load(struct jfrc_fact *fact, jthread thread, bool is_last, jint *processors)
{
    struct jfrc_thread_load load;
    if (!jfrc_thread_load_read(fact->jvm, fact->env, thread, is_last, &load))
        return;
    if (*processors || (*processors = processor_count()))
        JFRC_FACT(fact, JFRC_REF("eventThread", jfrc_thread_ref(fact->jvm, fact->env, thread)),
                  JFRC_REAL("user", load.user / *processors), JFRC_REAL("system", load.system / *processors));
}

void jfrc_emit_thread_loads(struct jfrc_fact *fact)
{
    uint64_t begun_ns = jfrc_thread_load_now_ns();
    struct threads threads = list_threads(fact->jvm, fact->env);
    jint processors = 0;
    for (jint i = 0; i < threads.count; i++)
        emit_thread_load(fact, threads.items[i], false, &processors);
    jfrc_jvmti_free(fact->jvm->jvmti, threads.items);
    jfrc_thread_load_forget(begun_ns);
}

void jfrc_facts_on_thread_end(JNIEnv *env, jthread thread)
{
    static struct jfrc_vm_type type = {.name = "jdk.ThreadCPULoad"};
    if (!jfrc_vm_type_is_on(&type) || jfrc_thread_is_excluded(jfrc_jvm_if_ready(), thread))
        return;
    struct jfrc_fact fact = {jfrc_jvm_if_ready(), env, &type, jfrc_clock_ticks(), false};
    emit_thread_load(&fact, thread, true, &(jint){0});
}
