#include "jni/trace/values.h"

#include <inttypes.h>
#include <stdint.h>
#include <string.h>

#include "jni/trace/points.h"

enum {
    MAX_ITEMS = 16
};

#define SIZE(form, ...) sizeof(jfrc_form_##form),
/* NOLINTNEXTLINE(bugprone-sizeof-expression): references are pointers to structures */
static const size_t sizes[] = {JFRC_TRACE_FORMS(SIZE, SIZE)};

struct printer {
    struct jfrc_trace_text *text;
    struct jfrc_trace_visit visit;
    bool in_detail;
    jclass class; /* the argument that field ids belong to */
};

static void put_arguments(struct printer *out, const struct jfrc_trace_argument *arguments, bool outputs);

static void *pointer_at(const void *place)
{
    void *pointer;
    memcpy(&pointer, place, sizeof pointer);
    return pointer;
}

static jint count_of(const struct jfrc_trace_argument *argument)
{
    return argument->count ? *argument->count : 0;
}

static void put_constant(struct printer *out, const struct jfrc_constant_name *names, const void *value)
{
    const char *name = jfrc_trace_constant_name(names, *(const jint *)value);
    if (name)
        jfrc_trace_put(out->text, "%s", name);
    else
        jfrc_trace_put(out->text, "%d", *(const jint *)value);
}

static void put_flags(struct printer *out, const struct jfrc_constant_name *names, const void *value)
{
    jint rest = *(const jint *)value;
    const char *separator = "";
    for (; names->name; names++) {
        if (rest & names->value) {
            jfrc_trace_put(out->text, "%s%s", separator, names->name);
            separator = "|";
            rest &= ~names->value;
        }
    }
    if (rest || !*separator)
        jfrc_trace_put(out->text, "%s%#x", separator, (unsigned)rest);
}

static void put_event(struct printer *out, jint number)
{
    if (number < JVMTI_MIN_EVENT_TYPE_VAL || number > JFRC_JVMTI_LAST_EVENT)
        jfrc_trace_put(out->text, "ExtensionEvent%d", number);
    else if (jfrc_trace_points[JFRC_EVENT_POINT(number)].name)
        jfrc_trace_put(out->text, "%s", jfrc_trace_points[JFRC_EVENT_POINT(number)].name);
    else
        jfrc_trace_put(out->text, "%d", number);
}

static void put_callbacks(struct printer *out, const void *callbacks, jint size)
{
    const char *separator = "";
    for (jint slot = 0, number = JVMTI_MIN_EVENT_TYPE_VAL;
         slot < size / (jint)sizeof(void *) && number <= JFRC_JVMTI_LAST_EVENT; slot++, number++) {
        if (pointer_at((void *const *)callbacks + slot)) {
            jfrc_trace_put(out->text, "%s", separator);
            put_event(out, number);
            separator = ", ";
        }
    }
}

/* By name if it has one that can be had, or else as an address. */
static void put_pointer(struct printer *out, enum jfrc_trace_form form, void *pointer)
{
    struct jfrc_trace_text *text = out->text;
    if (!pointer)
        jfrc_trace_put(text, "null");
    else if (form == JFRC_FORM_text || form == JFRC_FORM_string)
        jfrc_trace_put_quoted(text, pointer);
    else if (!(form == JFRC_FORM_jthread && jfrc_trace_put_thread(text, out->visit, pointer)) &&
             !(form == JFRC_FORM_jthreadGroup && jfrc_trace_put_group(text, out->visit, pointer)) &&
             !(form == JFRC_FORM_jclass && jfrc_trace_put_class(text, out->visit, pointer)) &&
             !(form == JFRC_FORM_jobject && jfrc_trace_put_object(text, out->visit, pointer)) &&
             !(form == JFRC_FORM_jmethodID && jfrc_trace_put_method(text, out->visit, pointer)) &&
             !(form == JFRC_FORM_jfieldID && jfrc_trace_put_field(text, out->visit, out->class, pointer)))
        jfrc_trace_put(text, "%p", pointer);
}

/* clang-format off */
#define M(form, member) {#member, &it->member, NULL, JFRC_FORM_##form, 0, false, false}
#define LIST(form, member, count) {#member, &it->member, &it->count, JFRC_FORM_##form, 1, false, true}
#define STRUCTURE(type, ...) \
    case JFRC_FORM_##type: { \
        const type *it = value; \
        put_arguments(out, (const struct jfrc_trace_argument[]){__VA_ARGS__, {0}}, false); \
        break; \
    }

static void put_members(struct printer *out, const struct jfrc_trace_argument *argument, const void *value)
{
    switch (argument->form) {
    STRUCTURE(jvmtiThreadInfo, M(string, name), M(jint, priority), M(jboolean, is_daemon),
              M(jthreadGroup, thread_group), M(jobject, context_class_loader))
    STRUCTURE(jvmtiThreadGroupInfo, M(jthreadGroup, parent), M(string, name), M(jint, max_priority),
              M(jboolean, is_daemon))
    STRUCTURE(jvmtiMonitorUsage, M(jthread, owner), M(jint, entry_count), LIST(jthread, waiters, waiter_count),
              LIST(jthread, notify_waiters, notify_waiter_count))
    STRUCTURE(jvmtiMonitorStackDepthInfo, M(jobject, monitor), M(jint, stack_depth))
    STRUCTURE(jvmtiFrameInfo, M(jmethodID, method), M(jlocation, location))
    STRUCTURE(jvmtiStackInfo, M(jthread, thread), M(thread_state, state), LIST(jvmtiFrameInfo, frame_buffer, frame_count))
    STRUCTURE(jvmtiLineNumberEntry, M(jlocation, start_location), M(jint, line_number))
    STRUCTURE(jvmtiLocalVariableEntry, M(jlocation, start_location), M(jint, length), M(string, name),
              M(string, signature), M(string, generic_signature), M(jint, slot))
    STRUCTURE(jvmtiClassDefinition, M(jclass, klass), M(jint, class_byte_count))
    STRUCTURE(jvmtiTimerInfo, M(jlong, max_value), M(jboolean, may_skip_forward), M(jboolean, may_skip_backward),
              M(jvmtiTimerKind, kind))
    STRUCTURE(jvmtiExtensionFunctionInfo, M(string, id), M(jint, param_count))
    STRUCTURE(jvmtiExtensionEventInfo, M(jint, extension_event_index), M(string, id), M(jint, param_count))
    case JFRC_FORM_jvmtiEventCallbacks: put_callbacks(out, value, count_of(argument)); break;
    default: jfrc_trace_put_capabilities(out->text, value);
    }
}

static void put_scalar(struct printer *out, enum jfrc_trace_form form, const void *value)
{
    struct jfrc_trace_text *text = out->text;
    switch (form) {
    case JFRC_FORM_char: jfrc_trace_put_escaped(text, (char[]){*(const char *)value, '\0'}); break;
    case JFRC_FORM_byte: jfrc_trace_put(text, "%02x", *(const unsigned char *)value); break;
    case JFRC_FORM_jboolean: jfrc_trace_put(text, "%s", *(const jboolean *)value ? "true" : "false"); break;
    case JFRC_FORM_jint: jfrc_trace_put(text, "%d", *(const jint *)value); break;
    case JFRC_FORM_bits: jfrc_trace_put(text, "%#x", *(const unsigned *)value); break;
    case JFRC_FORM_jlong:
    case JFRC_FORM_jlocation: jfrc_trace_put(text, "%" PRId64, (int64_t)*(const jlong *)value); break;
    case JFRC_FORM_jvalue: jfrc_trace_put(text, "%#" PRIx64, (uint64_t)((const jvalue *)value)->j); break;
    case JFRC_FORM_jfloat: jfrc_trace_put(text, "%.9g", *(const jfloat *)value); break;
    case JFRC_FORM_jdouble: jfrc_trace_put(text, "%.17g", *(const jdouble *)value); break;
    case JFRC_FORM_jvmtiEvent: put_event(out, *(const jint *)value); break;
    case JFRC_FORM_jvmtiError: put_constant(out, jfrc_error_names, value); break;
    case JFRC_FORM_jvmtiEventMode: put_constant(out, jfrc_mode_names, value); break;
    case JFRC_FORM_jvmtiHeapObjectFilter: put_constant(out, jfrc_filter_names, value); break;
    case JFRC_FORM_jvmtiPhase: put_constant(out, jfrc_phase_names, value); break;
    case JFRC_FORM_jvmtiVerboseFlag: put_constant(out, jfrc_verbose_names, value); break;
    case JFRC_FORM_jvmtiJlocationFormat: put_constant(out, jfrc_location_format_names, value); break;
    case JFRC_FORM_jvmtiTimerKind: put_constant(out, jfrc_timer_names, value); break;
    case JFRC_FORM_thread_state: put_flags(out, jfrc_thread_state_names, value); break;
    case JFRC_FORM_class_status: put_flags(out, jfrc_class_status_names, value); break;
    default: put_pointer(out, form, pointer_at(value));
    }
}
/* clang-format on */

static void put_value(struct printer *out, const struct jfrc_trace_argument *argument, const void *value)
{
    if (argument->form < JFRC_FORM_jvmtiCapabilities) {
        put_scalar(out, argument->form, value);
    } else if (out->in_detail) {
        jfrc_trace_put(out->text, "{");
        put_members(out, argument, value);
        jfrc_trace_put(out->text, "}");
    } else {
        jfrc_trace_put(out->text, "{...}");
    }
}

static void put_list(struct printer *out, const struct jfrc_trace_argument *argument, const char *items)
{
    jint count = count_of(argument), shown = 0;
    jfrc_trace_put(out->text, "[");
    for (; out->in_detail && items && shown < count && shown < MAX_ITEMS && !out->text->is_full; shown++) {
        jfrc_trace_put(out->text, "%s", shown ? ", " : "");
        put_value(out, argument, items + (size_t)shown * sizes[argument->form]);
    }
    if (shown < count)
        jfrc_trace_put(out->text, shown ? ", and %d more" : "%d items", count - shown);
    jfrc_trace_put(out->text, "]");
}

static void put_arguments(struct printer *out, const struct jfrc_trace_argument *arguments, bool outputs)
{
    const char *separator = "";
    for (const struct jfrc_trace_argument *argument = arguments; argument->name; argument++) {
        if (argument->form == JFRC_FORM_jclass && argument->depth == 0)
            out->class = pointer_at(argument->place);
        /* An agent passes NULL for an output that it does not want. */
        if (argument->is_output != outputs || argument->form == JFRC_FORM_hidden ||
            (outputs && !pointer_at(argument->place)))
            continue;
        jfrc_trace_put(out->text, "%s%s=", separator, argument->name);
        separator = ", ";
        const void *value = argument->place;
        for (int step = 0; value && step < argument->depth; step++)
            value = pointer_at(value);
        if (argument->is_list && (value || count_of(argument) == 0))
            put_list(out, argument, value);
        else if (value)
            put_value(out, argument, value);
        else
            jfrc_trace_put(out->text, "null");
    }
}

void jfrc_trace_put_arguments(struct jfrc_trace_text *text, struct jfrc_trace_visit visit,
                              const struct jfrc_trace_argument *arguments, bool outputs, bool in_detail)
{
    put_arguments(&(struct printer){text, visit, in_detail, NULL}, arguments, outputs);
}
