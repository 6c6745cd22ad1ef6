#include "jni/events/source/pending.h"

#include <stdlib.h>

#include "jfr/constants/store.h"
#include "jni/events/source/worker.h"
#include "jni/jdk/threads.h"
#include "jni/objects/classes.h"
#include "jni/objects/threads.h"
#include "jni/stacks/raw_stack.h"

enum {
    MAX_PENDING = 16384,
    URGENT_COUNT = 256,
    USUAL_EVENT_BYTES = 24,
};

static struct jfrc_pending *_Atomic submitted; /* newest first */
static _Atomic size_t live_count;

struct jfrc_pending *jfrc_pending_create(struct jfrc_vm_type *type, uint64_t start_ticks)
{
    struct jfrc_pending *event = live_count < MAX_PENDING ? calloc(1, sizeof *event) : NULL;
    if (!event) {
        jfrc_pool_add_loss(jfrc_jvm_if_ready()->pool, USUAL_EVENT_BYTES);
        return NULL;
    }
    if (++live_count == URGENT_COUNT)
        jfrc_worker_wake();
    event->type = type;
    event->start_ticks = start_ticks;
    return event;
}

jfrc_ref jfrc_pending_caller(JNIEnv *env)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    const struct jfrc_java_thread *self = jfrc_java_thread_if_any();
    jthread thread = jfrc_is_worker() || (self && self->pause_count > 0) ? NULL : jfrc_thread_current(jvm);
    jfrc_ref ref = thread && !jfrc_thread_is_excluded(jvm, thread) ? jfrc_thread_ref(jvm, env, thread) : 0;
    (*env)->DeleteLocalRef(env, thread);
    return ref;
}

struct jfrc_pending *jfrc_pending_of_caller(JNIEnv *env, struct jfrc_vm_type *type, uint64_t start_ticks)
{
    jfrc_ref thread = jfrc_vm_type_is_on(type) ? jfrc_pending_caller(env) : 0;
    struct jfrc_pending *event = thread ? jfrc_pending_create(type, start_ticks) : NULL;
    if (!event)
        return NULL;
    JFRC_PENDING_ADD(event, JFRC_REF("eventThread", thread));
    if (jfrc_vm_type_settings(type)->has_stack_trace)
        event->stack = jfrc_raw_stack_take(jfrc_jvm_if_ready(), env);
    return event;
}

void jfrc_pending_add(struct jfrc_pending *event, const struct jfrc_vm_value *values, size_t count)
{
    for (const struct jfrc_vm_value *value = values; value < values + count; value++) {
        if (value->kind != JFRC_VM_REF || jfrc_constants_hold(jfrc_jvm_if_ready()->constants, value->ref))
            event->values[event->value_count++] = *value;
    }
}

void jfrc_pending_set_class(JNIEnv *env, struct jfrc_pending *event, const char *field, jclass class)
{
    event->class_field = field;
    event->class = (*env)->NewGlobalRef(env, class);
}

void jfrc_pending_submit(struct jfrc_pending *event)
{
    struct jfrc_pending *newest = submitted;
    do
        event->next = newest;
    while (!atomic_compare_exchange_weak(&submitted, &newest, event));
    if (!newest)
        jfrc_worker_wake_soon();
}

void jfrc_pending_destroy(JNIEnv *env, struct jfrc_pending *event)
{
    for (size_t i = 0; i < event->value_count; i++) {
        if (event->values[i].kind == JFRC_VM_REF)
            jfrc_constants_release(jfrc_jvm_if_ready()->constants, event->values[i].ref);
    }
    if (event->class)
        (*env)->DeleteGlobalRef(env, event->class);
    free(event->stack);
    free(event);
    live_count--;
}

size_t jfrc_pending_count(void)
{
    return live_count;
}

static void write_one(const struct jfrc_jvm *jvm, JNIEnv *env, const struct jfrc_pending *event)
{
    struct jfrc_vm_value values[JFRC_MAX_PENDING_VALUES + 3];
    size_t count = 0;
    for (; count < event->value_count; count++)
        values[count] = event->values[count];
    values[count++] =
        (struct jfrc_vm_value)JFRC_REF("stackTrace", jfrc_raw_stack_ref(jvm, env, event->stack));
    if (event->class)
        values[count++] =
            (struct jfrc_vm_value)JFRC_REF(event->class_field, jfrc_class_ref(jvm, env, event->class));
    jobject loader;
    if (event->loader_field &&
        (*jvm->jvmti)->GetClassLoader(jvm->jvmti, event->class, &loader) == JVMTI_ERROR_NONE) {
        values[count++] =
            (struct jfrc_vm_value)JFRC_REF(event->loader_field, jfrc_loader_ref(jvm, env, loader));
        (*env)->DeleteLocalRef(env, loader);
    }
    jfrc_vm_event_write(event->type, event->start_ticks, values, count);
}

bool jfrc_pending_write_all(JNIEnv *env)
{
    struct jfrc_pending *oldest = NULL, *next;
    for (struct jfrc_pending *event = atomic_exchange(&submitted, NULL); event; event = next) {
        next = event->next;
        event->next = oldest;
        oldest = event;
    }
    for (struct jfrc_pending *event = oldest; event; event = next) {
        next = event->next;
        if (jfrc_vm_event_open())
            write_one(jfrc_jvm_if_ready(), env, event);
        jfrc_pending_destroy(env, event);
    }
    return oldest != NULL;
}
