#include "jni/natives/c_events.h"

#include <stdio.h>

#include "jfr/runtime/gate.h"
#include "jfr/runtime/types.h"
#include "jfr/runtime/value_types.h"
#include "jni/hotspot/mount.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/natives/logging.h"
#include "jni/objects/threads.h"
#include "jni/stacks/filters.h"
#include "jni/stacks/stacks.h"

#define ANNOTATION "jdk/jfr/AnnotationElement"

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

void jfrc_c_types_bind(JNIEnv *env)
{
    static _Thread_local bool is_binding;
    /* Bound before the recording has its settings, a type would be off for a while. */
    if (!jfrc_process_controller() || is_binding || jfrc_gate_is_closed() ||
        !next_unbound(jfrc_types_first()) || !jfrc_java_push_frame(env, 8))
        return;
    is_binding = true;
    /* The front end registers types and changes their settings under this monitor. */
    jobject repository = jfrc_java_call_static(env, "jdk/jfr/internal/MetadataRepository", "getInstance",
                                               "()Ljdk/jfr/internal/MetadataRepository;");
    if (!jfrc_java_failed(env) && repository && (*env)->MonitorEnter(env, repository) == JNI_OK) {
        struct jfrc_event_type *type = jfrc_types_first();
        for (; (type = next_unbound(type)) && jfrc_java_push_frame(env, 32); (*env)->PopLocalFrame(env, NULL))
            bind(env, type);
        (*env)->MonitorExit(env, repository);
    }
    is_binding = false;
    (*env)->PopLocalFrame(env, NULL);
}

/* A visit to the VM from the application's native code, whose pending exception is put back afterwards. */
struct visit {
    const struct jfrc_jvm *jvm;
    JNIEnv *env; /* NULL if the thread is not attached */
    jthrowable pending;
};

static struct visit begin_visit(void)
{
    struct visit visit = {.jvm = jfrc_jvm_if_ready()};
    if ((*visit.jvm->vm)->GetEnv(visit.jvm->vm, (void **)&visit.env, JNI_VERSION_1_8) != JNI_OK)
        return (struct visit){.jvm = visit.jvm};
    visit.pending = jfrc_java_set_exception_aside(visit.env);
    return visit;
}

static void end_visit(struct visit visit)
{
    jfrc_java_put_exception_back(visit.env, visit.pending);
}

void jfrc_c_types_bind_anywhere(void)
{
    if (!next_unbound(jfrc_types_first()) || !jfrc_gate_pass())
        return;
    struct visit visit = begin_visit();
    JavaVM *vm = visit.jvm->vm;
    if (visit.env) {
        jfrc_c_types_bind(visit.env);
        end_visit(visit);
    } else if ((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&visit.env, NULL) == JNI_OK) {
        jfrc_c_types_bind(visit.env);
        (*vm)->DetachCurrentThread(vm);
    }
}

struct jfrc_controller_thread jfrc_c_caller_thread(bool wants_mount)
{
    struct jfrc_controller_thread found = {0};
    struct visit visit = begin_visit();
    if (visit.env && jfrc_java_push_frame(visit.env, 16)) {
        jthread thread = jfrc_thread_current(visit.jvm);
        found.is_carried = jfrc_thread_is_virtual(visit.jvm, visit.env, thread);
        if (!found.is_carried) /* it may have started before the library was loaded */
            jfrc_threads_note_os_id(visit.jvm->jvmti);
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
