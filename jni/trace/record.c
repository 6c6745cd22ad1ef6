#include "jni/trace/record.h"

#include "jfr/runtime/threads.h"
#include "jni/objects/threads.h"
#include "jni/trace/points.h"
#include "os/lock.h"
#include "os/macros.h"

/* An event has all but the last. */
static const struct jfrc_field_def fields[] = {
    {"agent", "Agent", JFRC_VALUE_STRING}, {"environment", "Environment", JFRC_VALUE_INT32},
    {"name", "Name", JFRC_VALUE_STRING},   {"arguments", "Arguments", JFRC_VALUE_STRING},
    {"error", "Error", JFRC_VALUE_STRING},
};

static struct jfrc_event_type *call_type, *event_type;

static void declare(struct jfrc_event_type **type, const char *name, const char *label,
                    const char *description, size_t field_count)
{
    const struct jfrc_event_def def = {sizeof def,  name,   label,       "Java Virtual Machine/JVMTI",
                                       description, fields, field_count, NULL};
    jfrc_event_declare(&def, type);
}

/* Does ahead of time what a commit must not do inside an agent's callback when it first asks who a thread is.
 */
static void JNICALL prepare_thread_lookups(jvmtiEnv *watcher, JNIEnv *env, jthread thread JFRC_UNUSED)
{
    jfrc_threads_prepare(jfrc_jvm_if_ready(), env);
    (*watcher)->DisposeEnvironment(watcher);
}

static void prepare_when_live(JavaVM *vm)
{
    jvmtiEnv *watcher;
    jvmtiPhase phase;
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **)&watcher, JVMTI_VERSION_1_2) != JNI_OK)
        return;
    if ((*watcher)->GetPhase(watcher, &phase) == JVMTI_ERROR_NONE && phase == JVMTI_PHASE_LIVE &&
        (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) == JNI_OK) {
        prepare_thread_lookups(watcher, env, NULL);
        return;
    }
    const jvmtiEventCallbacks callbacks = {.VMInit = prepare_thread_lookups};
    (*watcher)->SetEventCallbacks(watcher, &callbacks, sizeof callbacks);
    (*watcher)->SetEventNotificationMode(watcher, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
}

void jfrc_trace_prepare_recording(const struct jfrc_jvm *jvm)
{
    prepare_when_live(jvm->vm);
    declare(&call_type, "jfrcore.JvmtiCall", "JVMTI Call", "An agent called a JVMTI function",
            JFRC_COUNT(fields));
    declare(&event_type, "jfrcore.JvmtiEvent", "JVMTI Event", "An agent's callback handled a JVMTI event",
            JFRC_COUNT(fields) - 1);
}

void jfrc_trace_record(const struct jfrc_trace_report *report, bool is_event, const char *error,
                       bool may_enter)
{
    const struct jfrc_event_type *type = is_event ? event_type : call_type;
    struct jfrc_thread *thread = &jfrc_this_thread;
    /* The VM may have raised the event for something that jfrcore does in the middle of another commit. */
    if (!jfrc_event_is_enabled(type) || thread->is_busy || jfrc_holds_a_lock())
        return;

    /* A commit would run Java code to introduce the type or to name a stack's frames. Not under an agent. */
    struct jfrc_event_type plain = *type;
    plain.has_stack_trace = false;
    if (!plain.id)
        return;
    const struct jfrc_arg values[] = {
        jfrc_arg_string(report->origin->library),
        jfrc_arg_integer(report->origin->number),
        jfrc_arg_string(jfrc_trace_points[report->point].name),
        jfrc_arg_string(report->inputs.length ? report->inputs.data : NULL),
        jfrc_arg_string(error),
    };
    /* It would also ask the VM who the thread is. What is known will do, and the next commit may ask. */
    bool stands_in = !may_enter && !thread->is_named_by_host && !jfrc_thread_is_ready(thread);
    thread->is_named_by_host |= stands_in;
    jfrc_event_commit(&plain, report->start_ticks, values, plain.def.field_count);
    if (stands_in) {
        thread->is_named_by_host = false;
        thread->described_at = 0;
    }
}
