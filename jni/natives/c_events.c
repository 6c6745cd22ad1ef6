#include "jni/natives/c_events.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "jfr/runtime/gate.h"
#include "jfr/runtime/types.h"
#include "jfr/runtime/value_types.h"
#include "jni/hotspot/mount.h"
#include "jni/hotspot/threads.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/natives/logging.h"
#include "jni/objects/thread_notes.h"
#include "jni/objects/threads.h"
#include "jni/stacks/filters.h"
#include "jni/stacks/stacks.h"
#include "os/linker_lock.h"
#include "os/log.h"
#include "os/macros.h"
#include "os/thread.h"
#include "os/time.h"

#define ANNOTATION "jdk/jfr/AnnotationElement"
#define BINDER_NAME "jfrcore-types"

enum {
    BINDER_WAIT_MS = 5000,
};

static jobject new_list(JNIEnv *env)
{
    return jfrc_java_new(env, "java/util/ArrayList", "()V");
}

/* Takes over the local reference to `item`. A NULL one makes the front end refuse the type. */
static void add(JNIEnv *env, jobject list, jobject item)
{
    jfrc_java_call(env, list, "add", "(Ljava/lang/Object;)Z", item);
    (*env)->DeleteLocalRef(env, item);
}

/* NULL `value` is for an annotation that has none. */
static void annotate(JNIEnv *env, jobject list, const char *type_name, jobject value)
{
    jclass type = jfrc_java_class(env, type_name);
    add(env, list,
        value ? jfrc_java_new(env, ANNOTATION, "(Ljava/lang/Class;Ljava/lang/Object;)V", type, value)
              : jfrc_java_new(env, ANNOTATION, "(Ljava/lang/Class;)V", type));
    (*env)->DeleteLocalRef(env, type);
    (*env)->DeleteLocalRef(env, value);
}

static void annotate_with_text(JNIEnv *env, jobject list, const char *type_name, const char *text)
{
    if (text)
        annotate(env, list, type_name, jfrc_java_string(env, text));
}

static jobject type_annotations(JNIEnv *env, const struct jfrc_event_type *type)
{
    jobject list = new_list(env);
    annotate_with_text(env, list, "jdk.jfr.Name", type->def.name);
    annotate_with_text(env, list, "jdk.jfr.Label", type->def.label);
    annotate_with_text(env, list, "jdk.jfr.Description", type->def.description);
    if (type->def.category)
        annotate(env, list, "jdk.jfr.Category",
                 jfrc_java_call(env, jfrc_java_string(env, type->def.category), "split",
                                "(Ljava/lang/String;)[Ljava/lang/String;", jfrc_java_string(env, "/"))
                     .l);
    char threshold[32];
    snprintf(threshold, sizeof threshold, "%llu ns", (unsigned long long)type->threshold_ns);
    annotate_with_text(env, list, "jdk.jfr.Threshold", threshold);
    annotate(env, list, "jdk.jfr.Enabled",
             jfrc_java_new(env, "java/lang/Boolean", "(Z)V", (jboolean)type->is_enabled));
    annotate(env, list, "jdk.jfr.StackTrace",
             jfrc_java_new(env, "java/lang/Boolean", "(Z)V", (jboolean)type->has_stack_trace));
    return list;
}

static jclass class_of(JNIEnv *env, enum jfrc_encoding encoding)
{
    static const char *const boxes[] = {
        [JFRC_ENCODE_LONG] = "java/lang/Long",       [JFRC_ENCODE_INT] = "java/lang/Integer",
        [JFRC_ENCODE_BOOLEAN] = "java/lang/Boolean", [JFRC_ENCODE_FLOAT] = "java/lang/Float",
        [JFRC_ENCODE_DOUBLE] = "java/lang/Double",   [JFRC_ENCODE_STRING] = "java/lang/String",
    };
    jclass box = jfrc_java_class(env, boxes[encoding]);
    return encoding == JFRC_ENCODE_STRING ? box : jfrc_java_get_static(env, box, "TYPE", "Ljava/lang/Class;");
}

static jobject describe_field(JNIEnv *env, const struct jfrc_field_def *field,
                              const struct jfrc_field_details *details)
{
    if (!jfrc_java_push_frame(env, 16))
        return NULL;
    const struct jfrc_value_info *info = jfrc_value_info(field->type);
    jobject annotations = new_list(env);
    annotate_with_text(env, annotations, "jdk.jfr.Label", field->label);
    annotate_with_text(env, annotations, "jdk.jfr.Description", details->description);
    if (info->annotation)
        annotate(env, annotations, info->annotation,
                 info->annotation_value ? jfrc_java_string(env, info->annotation_value) : NULL);
    return (*env)->PopLocalFrame(env, jfrc_java_new(env, "jdk/jfr/ValueDescriptor",
                                                    "(Ljava/lang/Class;Ljava/lang/String;Ljava/util/List;)V",
                                                    class_of(env, info->encoding),
                                                    jfrc_java_string(env, field->name), annotations));
}

/* The front end's PlatformEventType, or NULL. */
static jobject create(JNIEnv *env, const struct jfrc_event_type *type)
{
    jobject annotations = type_annotations(env, type), fields = new_list(env);
    for (size_t i = 0; i < type->def.field_count; i++)
        add(env, fields, describe_field(env, &type->def.fields[i], &type->def.field_details[i]));
    jobject factory = jfrc_java_call_static(env, "jdk/jfr/EventFactory", "create",
                                            "(Ljava/util/List;Ljava/util/List;)Ljdk/jfr/EventFactory;",
                                            annotations, fields);
    jthrowable refusal = jfrc_java_set_exception_aside(env);
    /* The type lasts as long as its factory. */
    if (!factory || !(*env)->NewGlobalRef(env, factory)) {
        jfrc_log_exception(env, type->def.name, refusal);
        return NULL;
    }
    return jfrc_java_get(env, jfrc_java_call(env, factory, "getEventType", "()Ljdk/jfr/EventType;").l,
                         "platformEventType", "Ljdk/jfr/internal/PlatformEventType;");
}

/* Marked as the VM's own, a type has its settings sent to the natives. Those that it has so far are fetched.
 */
static void bind(JNIEnv *env, struct jfrc_event_type *type)
{
    jobject platform_type = create(env, type);
    jclass class = platform_type ? (*env)->GetObjectClass(env, platform_type) : NULL;
    jfieldID id = jfrc_java_field(env, class, "id", "J"), is_jvm = jfrc_java_field(env, class, "isJVM", "Z");
    jfieldID threshold = jfrc_java_field(env, class, "thresholdTicks", "J");
    jlong type_id = id && is_jvm && threshold ? (*env)->GetLongField(env, platform_type, id) : 0;
    if (type_id) {
        (*env)->SetBooleanField(env, platform_type, is_jvm, JNI_TRUE);
        type->threshold_ticks = (uint64_t)(*env)->GetLongField(env, platform_type, threshold);
        type->has_stack_trace = jfrc_java_call(env, platform_type, "getStackTraceEnabled", "()Z").z;
    }
    jfrc_type_bind(type, (uint64_t)type_id,
                   type_id && jfrc_java_call(env, platform_type, "isEnabled", "()Z").z);
}

static struct jfrc_event_type *next_unbound(struct jfrc_event_type *type)
{
    while (type && (type->was_offered || type->is_own))
        type = type->next;
    return type;
}

/* The front end registers types and changes their settings under its monitor. Leaves an exception pending. */
static jobject find_repository(JNIEnv *env)
{
    return jfrc_java_call_static(env, "jdk/jfr/internal/MetadataRepository", "getInstance",
                                 "()Ljdk/jfr/internal/MetadataRepository;");
}

static _Thread_local bool is_binding, is_binder;

bool jfrc_c_types_bind(JNIEnv *env)
{
    /* Bound before the recording has its settings, a type would be off for a while. */
    if (!jfrc_process_controller() || is_binding || jfrc_gate_is_closed() ||
        !next_unbound(jfrc_types_first()))
        return true;
    if (!jfrc_java_push_frame(env, 8))
        return false;
    is_binding = true;
    jobject repository = find_repository(env);
    bool has_entered =
        !jfrc_java_failed(env) && repository && (*env)->MonitorEnter(env, repository) == JNI_OK;
    if (has_entered) {
        struct jfrc_event_type *type = jfrc_types_first();
        for (; (type = next_unbound(type)) && jfrc_java_push_frame(env, 32); (*env)->PopLocalFrame(env, NULL))
            bind(env, type);
        (*env)->MonitorExit(env, repository);
    }
    is_binding = false;
    (*env)->PopLocalFrame(env, NULL);
    return has_entered;
}

static _Atomic bool is_vm_dead;

void jfrc_c_events_on_vm_death(void)
{
    is_vm_dead = true;
}

/* A visit to the VM from the application's native code, whose pending exception is put back afterwards. */
struct visit {
    const struct jfrc_jvm *jvm;
    JNIEnv *env;    /* NULL if the thread is not attached, or barred */
    bool is_barred; /* for now */
    jthrowable pending;
};

/*
 * JNI is for a thread that the VM knows to be in native code. It is not in a malloc() that the VM has called,
 * or in a critical downcall. And a VM that has ended stops the caller for good, with whatever locks it holds.
 */
static bool is_barred(JNIEnv *env)
{
    const void *thread = jfrc_hotspot_current_thread(env);
    return is_vm_dead || (thread && !jfrc_hotspot_is_in_native(thread));
}

static struct visit begin_visit(void)
{
    struct visit visit = {.jvm = jfrc_jvm_if_ready()};
    if ((*visit.jvm->vm)->GetEnv(visit.jvm->vm, (void **)&visit.env, JNI_VERSION_1_8) != JNI_OK)
        return (struct visit){.jvm = visit.jvm};
    /* In a constructor, a safepoint may never come: the VM links natives in a state that holds it up. */
    if (is_barred(visit.env) || jfrc_linker_lock_is_held())
        return (struct visit){.jvm = visit.jvm, .is_barred = true};
    visit.pending = jfrc_java_set_exception_aside(visit.env);
    return visit;
}

static void end_visit(struct visit visit)
{
    jfrc_java_put_exception_back(visit.env, visit.pending);
}

/* Not through Java, which raises other agents' events, and writes below a fiber's small stack. */
static jfrc_holds_lock_fn *holds_lock;
static _Atomic jobject the_repository; /* set after that */

void jfrc_c_events_prepare(JNIEnv *env)
{
    if (the_repository || !jfrc_process_controller() || !jfrc_java_push_frame(env, 8))
        return;
    holds_lock = jfrc_hotspot_find_holds_lock();
    jobject repository = holds_lock ? find_repository(env) : NULL;
    if (!jfrc_java_failed(env))
        the_repository = (*env)->NewGlobalRef(env, repository);
    (*env)->PopLocalFrame(env, NULL);
}

/*
 * The front end runs the application's code under the monitor, such as an event class's initialiser, and no
 * other thread can bind meanwhile. One without Java frames may be a compiler's, which must not call Java.
 */
static void bind_if_in_front_end(void)
{
    struct visit visit = begin_visit();
    JNIEnv *env = visit.env;
    jint frame_count = 0;
    if (env && the_repository)
        (*visit.jvm->jvmti)->GetFrameCount(visit.jvm->jvmti, NULL, &frame_count);
    if (frame_count > 0 && holds_lock(env, NULL, the_repository))
        jfrc_c_types_bind(env);
    end_visit(visit);
}

static bool attach_and_bind(void)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    JNIEnv *env = jfrc_jvm_join(jvm, BINDER_NAME);
    if (!env)
        return false;
    bool is_bound = jfrc_c_types_bind(env);
    (*jvm->vm)->DetachCurrentThread(jvm->vm);
    return is_bound;
}

static _Atomic bool has_binder;

/* On a full heap it tries again by itself, or each commit would cost a collection. */
static void *run_binder(void *unused JFRC_UNUSED)
{
    is_binder = true;
    while (!is_vm_dead && !attach_and_bind())
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_SECOND);
    has_binder = false;
    return NULL;
}

/* Unless one runs. False if there can be none. */
static bool start_binder(void)
{
    if (atomic_exchange(&has_binder, true))
        return true;
    if (jfrc_start_thread(NULL, BINDER_NAME, run_binder, NULL) != 0) {
        has_binder = false;
        return false;
    }
    return true;
}

/* The binder needs safepoints, which these threads hold up or run in. */
static bool may_wait(void)
{
    JavaVM *vm = jfrc_jvm_if_ready()->vm;
    JNIEnv *env;
    return (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) == JNI_OK ? !is_barred(env)
                                                                       : !jfrc_hotspot_knows_caller();
}

static const struct jfrc_event_type *next_for_binder(void)
{
    return is_vm_dead ? NULL : next_unbound(jfrc_types_first());
}

/* Each type has its own time, since hundreds take seconds. Nobody waits again for one that was overdue. */
static bool await_binder(const struct jfrc_event_type *type)
{
    static const struct jfrc_event_type *_Atomic overdue;
    uint64_t deadline_ns = jfrc_monotonic_ns() + BINDER_WAIT_MS * JFRC_NS_PER_MS;
    while (next_for_binder() == type) {
        if (jfrc_monotonic_ns() >= deadline_ns)
            overdue = type;
        /* Started each time, since one that is ending may have missed the type. */
        if (!start_binder() || !may_wait() || overdue == type)
            return false;
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
    }
    return true;
}

/*
 * The caller does not enter the front end. It may hold any lock, such as the dynamic linker's, which a
 * safepoint or the front end's monitor then waits for. Only a wait for another thread can be given up.
 */
void jfrc_c_types_bind_anywhere(void)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (is_binding || is_binder || !next_for_binder() || !jfrc_gate_pass() || jfrc_gate_is_closed())
        return;
    bind_if_in_front_end();
    const struct jfrc_event_type *type = next_for_binder();
    while (type && await_binder(type))
        type = next_for_binder();
    if (type && !is_vm_dead && !atomic_flag_test_and_set(&has_warned))
        jfrc_log_warning_safely("a thread that cannot wait has used a new C type, whose events are lost ",
                                "until " BINDER_NAME " has told the JVM of it");
}

/* As a guest, so that the next event asks again. */
static struct jfrc_controller_thread barred_thread(const struct jfrc_jvm *jvm)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    const struct jfrc_thread_info info = {.os_name = {name, strlen(name)}, .os_id = (uint64_t)gettid()};
    return (struct jfrc_controller_thread){.ref = jfrc_intern_thread(jvm->constants, &info),
                                           .is_carried = true};
}

struct jfrc_controller_thread jfrc_c_caller_thread(bool wants_mount)
{
    struct jfrc_controller_thread found = {0};
    struct visit visit = begin_visit();
    if (visit.is_barred)
        return barred_thread(visit.jvm);
    if (visit.env && jfrc_java_push_frame(visit.env, 16)) {
        jthread thread = jfrc_thread_current(visit.jvm);
        found.is_carried = jfrc_thread_is_virtual(visit.jvm, visit.env, thread);
        if (!found.is_carried) /* it may have started before the library was loaded */
            jfrc_threads_learn_os_id(visit.jvm, thread, (uint32_t)gettid());
        if (found.is_carried && wants_mount) {
            jfrc_stacks_prepare(visit.jvm, visit.env);
            found.mount = jfrc_mount_note(visit.env, thread);
        }
        found.id = jfrc_thread_java_id(visit.env, thread);
        found.ref = jfrc_thread_ref(visit.jvm, visit.env, thread);
        found.is_excluded = jfrc_thread_is_excluded(visit.jvm, thread);
        (*visit.env)->PopLocalFrame(visit.env, NULL);
    }
    end_visit(visit);
    return found;
}

jfrc_ref jfrc_c_caller_stack(void)
{
    struct visit visit = begin_visit();
    jfrc_ref ref = visit.env ? jfrc_stack_ref(visit.jvm, visit.env, 0, JFRC_NO_FILTER) : 0;
    end_visit(visit);
    return ref;
}
