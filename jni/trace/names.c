#include "jni/trace/names.h"

#include <string.h>

#include "jni/java/java.h"
#include "jni/jdk/jvm.h"

/* clang-format off */
#define N(name) {JVMTI_##name, "JVMTI_" #name}
#define E(name) N(ERROR_##name)
const struct jfrc_constant_name jfrc_error_names[] = {
    E(NONE), E(INVALID_THREAD), E(INVALID_THREAD_GROUP), E(INVALID_PRIORITY), E(THREAD_NOT_SUSPENDED),
    E(THREAD_SUSPENDED), E(THREAD_NOT_ALIVE), E(INVALID_OBJECT), E(INVALID_CLASS), E(CLASS_NOT_PREPARED),
    E(INVALID_METHODID), E(INVALID_LOCATION), E(INVALID_FIELDID), E(INVALID_MODULE), E(NO_MORE_FRAMES),
    E(OPAQUE_FRAME), E(TYPE_MISMATCH), E(INVALID_SLOT), E(DUPLICATE), E(NOT_FOUND), E(INVALID_MONITOR),
    E(NOT_MONITOR_OWNER), E(INTERRUPT), E(INVALID_CLASS_FORMAT), E(CIRCULAR_CLASS_DEFINITION),
    E(FAILS_VERIFICATION), E(UNSUPPORTED_REDEFINITION_METHOD_ADDED), E(UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED),
    E(INVALID_TYPESTATE), E(UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED), E(UNSUPPORTED_REDEFINITION_METHOD_DELETED),
    E(UNSUPPORTED_VERSION), E(NAMES_DONT_MATCH), E(UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED),
    E(UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED), E(UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED),
    {73, "JVMTI_ERROR_UNSUPPORTED_OPERATION"}, E(UNMODIFIABLE_CLASS), E(UNMODIFIABLE_MODULE), E(NOT_AVAILABLE),
    E(MUST_POSSESS_CAPABILITY), E(NULL_POINTER), E(ABSENT_INFORMATION), E(INVALID_EVENT_TYPE), E(ILLEGAL_ARGUMENT),
    E(NATIVE_METHOD), E(CLASS_LOADER_UNSUPPORTED), E(OUT_OF_MEMORY), E(ACCESS_DENIED), E(WRONG_PHASE), E(INTERNAL),
    E(UNATTACHED_THREAD), E(INVALID_ENVIRONMENT), {0}};
const struct jfrc_constant_name jfrc_mode_names[] = {N(ENABLE), N(DISABLE), {0}};
const struct jfrc_constant_name jfrc_filter_names[] = {
    N(HEAP_OBJECT_TAGGED), N(HEAP_OBJECT_UNTAGGED), N(HEAP_OBJECT_EITHER), {0}};
const struct jfrc_constant_name jfrc_phase_names[] = {
    N(PHASE_ONLOAD), N(PHASE_PRIMORDIAL), N(PHASE_START), N(PHASE_LIVE), N(PHASE_DEAD), {0}};
const struct jfrc_constant_name jfrc_verbose_names[] = {
    N(VERBOSE_OTHER), N(VERBOSE_GC), N(VERBOSE_CLASS), N(VERBOSE_JNI), {0}};
const struct jfrc_constant_name jfrc_location_format_names[] = {
    N(JLOCATION_JVMBCI), N(JLOCATION_MACHINEPC), N(JLOCATION_OTHER), {0}};
const struct jfrc_constant_name jfrc_timer_names[] = {N(TIMER_USER_CPU), N(TIMER_TOTAL_CPU), N(TIMER_ELAPSED), {0}};

#define T(name) {JVMTI_THREAD_STATE_##name, #name}
const struct jfrc_constant_name jfrc_thread_state_names[] = {
    T(ALIVE), T(TERMINATED), T(RUNNABLE), T(BLOCKED_ON_MONITOR_ENTER), T(WAITING), T(WAITING_INDEFINITELY),
    T(WAITING_WITH_TIMEOUT), T(SLEEPING), T(IN_OBJECT_WAIT), T(PARKED), T(SUSPENDED), T(INTERRUPTED), T(IN_NATIVE), {0}};
#define C(name) {JVMTI_CLASS_STATUS_##name, #name}
const struct jfrc_constant_name jfrc_class_status_names[] = {
    C(VERIFIED), C(PREPARED), C(INITIALIZED), C(ERROR), C(ARRAY), C(PRIMITIVE), {0}};

/* In the order of their bits, and without "can_". */
static const char capability_names[] =
    "tag_objects generate_field_modification_events generate_field_access_events get_bytecodes "
    "get_synthetic_attribute get_owned_monitor_info get_current_contended_monitor get_monitor_info pop_frame "
    "redefine_classes signal_thread get_source_file_name get_line_numbers get_source_debug_extension "
    "access_local_variables maintain_original_method_order generate_single_step_events generate_exception_events "
    "generate_frame_pop_events generate_breakpoint_events suspend redefine_any_class get_current_thread_cpu_time "
    "get_thread_cpu_time generate_method_entry_events generate_method_exit_events generate_all_class_hook_events "
    "generate_compiled_method_load_events generate_monitor_events generate_vm_object_alloc_events "
    "generate_native_method_bind_events generate_garbage_collection_events generate_object_free_events "
    "force_early_return get_owned_monitor_stack_depth_info get_constant_pool set_native_method_prefix "
    "retransform_classes retransform_any_class generate_resource_exhaustion_heap_events "
    "generate_resource_exhaustion_threads_events generate_early_vmstart generate_early_class_hook_events "
    "generate_sampled_object_alloc_events support_virtual_threads ";
/* clang-format on */

const char *jfrc_trace_constant_name(const struct jfrc_constant_name *names, jint value)
{
    while (names->name && names->value != value)
        names++;
    return names->name;
}

void jfrc_trace_put_capabilities(struct jfrc_trace_text *text, const jvmtiCapabilities *capabilities)
{
    const unsigned char *bytes = (const unsigned char *)capabilities;
    const char *separator = "", *name = capability_names;
    for (unsigned bit = 0; *name; bit++) {
        size_t length = strcspn(name, " ");
        if (bytes[bit / 8] >> (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 7 - bit % 8 : bit % 8) & 1) {
            jfrc_trace_put(text, "%scan_%.*s", separator, (int)length, name);
            separator = ", ";
        }
        name += length + 1;
    }
}

struct jfrc_trace_visit jfrc_trace_visit_begin(bool may_enter)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    jvmtiPhase phase;
    JNIEnv *env;
    bool enters = may_enter && (*jvm->jvmti)->GetPhase(jvm->jvmti, &phase) == JVMTI_ERROR_NONE &&
                  (phase == JVMTI_PHASE_START || phase == JVMTI_PHASE_LIVE) &&
                  (*jvm->vm)->GetEnv(jvm->vm, (void **)&env, JNI_VERSION_1_8) == JNI_OK &&
                  (*env)->PushLocalFrame(env, 1024) == JNI_OK; /* more than fill a line */
    return (struct jfrc_trace_visit){jvm->jvmti, enters ? env : NULL};
}

void jfrc_trace_visit_end(struct jfrc_trace_visit visit)
{
    if (visit.env)
        (*visit.env)->PopLocalFrame(visit.env, NULL);
}

#define ASK(visit, function, ...) \
    ((visit).env && (*(visit).jvmti)->function((visit).jvmti, __VA_ARGS__) == JVMTI_ERROR_NONE)

/* Takes over `name`. */
static bool put_name(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, char *name, bool is_quoted)
{
    (is_quoted ? jfrc_trace_put_quoted : jfrc_trace_put_escaped)(text, name ? name : "");
    jfrc_jvmti_free(visit.jvmti, name);
    return true;
}

bool jfrc_trace_put_thread(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jthread thread)
{
    jvmtiThreadInfo info;
    return ASK(visit, GetThreadInfo, thread, &info) && put_name(text, visit, info.name, true);
}

bool jfrc_trace_put_group(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jthreadGroup group)
{
    jvmtiThreadGroupInfo info;
    return ASK(visit, GetThreadGroupInfo, group, &info) && put_name(text, visit, info.name, true);
}

bool jfrc_trace_put_class(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jclass class)
{
    char *name;
    if (!ASK(visit, GetClassSignature, class, &name, NULL))
        return false;
    if (name[0] == 'L') {
        size_t length = strlen(name) - 2;
        memmove(name, name + 1, length);
        name[length] = '\0';
    }
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    return put_name(text, visit, name, false);
}

bool jfrc_trace_put_object(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jobject object)
{
    /* JVMTI refuses a bad reference, which JNI would not survive. A weak one may be cleared at any time. */
    JNIEnv *env = visit.env;
    if (!ASK(visit, GetObjectSize, object, &(jlong){0}) || (*env)->ExceptionCheck(env) ||
        !(object = (*env)->NewLocalRef(env, object)))
        return false;
    jfrc_trace_put(text, "<");
    jfrc_trace_put_class(text, visit, (*env)->GetObjectClass(env, object));
    jfrc_trace_put(text, ">");
    return true;
}

bool jfrc_trace_put_method(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jmethodID method)
{
    jclass class;
    char *name;
    if (!ASK(visit, GetMethodDeclaringClass, method, &class) ||
        !ASK(visit, GetMethodName, method, &name, NULL, NULL))
        return false;
    jfrc_trace_put_class(text, visit, class);
    jfrc_trace_put(text, ".");
    return put_name(text, visit, name, false);
}

bool jfrc_trace_put_field(struct jfrc_trace_text *text, struct jfrc_trace_visit visit, jclass class,
                          jfieldID field)
{
    /* HotSpot looks for the field in an array class as if it were any other. */
    jboolean is_array;
    char *name;
    return ASK(visit, IsArrayClass, class, &is_array) && !is_array &&
           ASK(visit, GetFieldName, class, field, &name, NULL, NULL) && put_name(text, visit, name, false);
}
