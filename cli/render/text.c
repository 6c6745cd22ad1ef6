/* Events for people, laid out like the JDK tool's. Well-known types take one line. */
#include "render/numbers.h"
#include "render/scalars.h"
#include "support/java_names.h"

enum {
    MAX_REFERRERS = 1024,
    /* Variants of a constant's text; the others are levels of indentation, which stay below these. */
    VARIANT_CALL_CHAIN = 2 * PRINTER_MAX_DEPTH,
    VARIANT_ONE_LINE,
};

static void put_value(struct printer *printer, const struct jfrc_value *event, const struct jfrc_value *value,
                      size_t level);

/* Moves what a helper wrote to the scratch buffer into the output, as harmless text. */
static void put_scratch(struct printer *printer)
{
    put_escaped(&printer->out, ESCAPE_LINE, printer->scratch.data, printer->scratch.size);
    printer->scratch.size = 0;
}

static void put_string_field(struct printer *printer, struct jfrc_value owner, const char *name)
{
    struct jfrc_value string = jfrc_value_field(owner, name);
    put(&printer->out, string.kind ? "" : "null");
    put_string_value(&printer->scratch, string);
    put_scratch(printer);
}

static int64_t integer_field(struct jfrc_value owner, const char *name)
{
    return jfrc_value_integer(jfrc_value_field(owner, name));
}

static void put_class(struct printer *printer, struct jfrc_value class_value, int64_t array_length)
{
    put(&printer->out, class_value.kind ? "" : "null");
    put_class_name(&printer->scratch, class_value, array_length);
    put_scratch(printer);
}

static void describe_thread(struct printer *printer, struct jfrc_value thread)
{
    int64_t java_id = integer_field(thread, "javaThreadId");
    put_char(&printer->out, '"');
    put_string_field(printer, thread, java_id > 0 ? "javaName" : "osName");
    put(&printer->out, java_id > 0 ? "\" (javaThreadId = " : "\" (osThreadId = ");
    put_signed(&printer->out, java_id > 0 ? java_id : integer_field(thread, "osThreadId"));
    put(&printer->out, integer_field(thread, "virtual") ? ", virtual)" : ")");
}

static void describe_class(struct printer *printer, struct jfrc_value class_value)
{
    struct jfrc_value loader = jfrc_value_field(class_value, "classLoader");
    put_class(printer, class_value, 0);
    if (!loader.field) /* format 0.9 has no loaders */
        return;
    put(&printer->out, " (classLoader = ");
    if (jfrc_value_field(loader, "name").kind)
        put_string_field(printer, loader, "name");
    else
        put_class(printer, jfrc_value_field(loader, "type"), 0);
    put_char(&printer->out, ')');
}

static void describe_class_loader(struct printer *printer, struct jfrc_value loader)
{
    struct jfrc_value class_value = jfrc_value_field(loader, "type");
    put_class(printer, class_value, 0);
    if (class_value.kind) {
        put(&printer->out, " (id = ");
        put_signed(&printer->out, (int64_t)jfrc_value_key(loader));
        put_char(&printer->out, ')');
    }
}

static void describe_method(struct printer *printer, struct jfrc_value method)
{
    put_method_name(&printer->scratch, method, METHOD_PARAMETERS);
    put_scratch(printer);
}

static void describe_frame(struct printer *printer, struct jfrc_value frame)
{
    describe_method(printer, jfrc_value_field(frame, "method"));
    struct jfrc_value line = jfrc_value_field(frame, "lineNumber");
    if (line.kind && jfrc_value_integer(line) >= 0) {
        put(&printer->out, " line: ");
        put_signed(&printer->out, jfrc_value_integer(line));
    }
}

typedef void describe_fn(struct printer *printer, struct jfrc_value value);

/* NULL for a type that is printed field by field. */
static describe_fn *describer_of(const struct jfrc_type *type)
{
    static const struct {
        const char *name;
        describe_fn *describe;
    } describers[] = {
        {"java.lang.Thread", describe_thread},  {"java.lang.Class", describe_class},
        {"ClassLoader", describe_class_loader}, {"Method", describe_method},
        {"StackFrame", describe_frame},
    };
    for (size_t i = 0; i < sizeof describers / sizeof *describers; i++) {
        const char *name = describers[i].name;
        if (strchr(name, '.') ? strcmp(jfrc_type_name(type), name) == 0 : is_jdk_type(type, name))
            return describers[i].describe;
    }
    return NULL;
}

static void put_line(struct printer *printer, size_t level, const char *text)
{
    put_indent(printer, level);
    put(&printer->out, text);
}

static void put_leaked_object(struct printer *printer, struct jfrc_value object, int64_t array_length)
{
    if (jfrc_value_field(object, "type").kind) {
        put_class(printer, jfrc_value_field(object, "type"), array_length);
        if (jfrc_value_field(object, "description").kind) {
            put_char(&printer->out, ' ');
            put_string_field(printer, object, "description");
        }
    }
    put_char(&printer->out, '\n');
}

/* A leak candidate, then what holds it, and so on towards a root. */
static void put_referrers(struct printer *printer, const struct jfrc_value *event, struct jfrc_value object,
                          size_t level)
{
    put(&printer->out, " [\n");
    put_indent(printer, level + 1);
    put_leaked_object(printer, object, integer_field(*event, "arrayElements"));
    struct jfrc_value reference;
    for (int count = 0; count < MAX_REFERRERS && printer_has_room(printer) &&
                        (reference = jfrc_value_field(object, "referrer")).kind;
         count++) {
        if (integer_field(reference, "skip") > 0)
            put_line(printer, level + 1, "...\n");
        put_indent(printer, level + 1);
        struct jfrc_value field = jfrc_value_field(reference, "field");
        struct jfrc_value array = jfrc_value_field(reference, "array");
        if (field.kind) {
            put_string_field(printer, field, "name");
        } else if (array.kind) {
            put_char(&printer->out, '[');
            put_signed(&printer->out, integer_field(array, "index"));
            put_char(&printer->out, ']');
        }
        put(&printer->out, " : ");
        object = jfrc_value_field(reference, "object");
        put_leaked_object(printer, object, integer_field(array, "size"));
    }
    put_line(printer, level, "]");
}

static void put_field(struct printer *printer, const struct jfrc_value *event, const struct jfrc_value *value,
                      size_t level)
{
    put_indent(printer, level);
    put_name(&printer->out, jfrc_field_name(value->field));
    put(&printer->out, " = ");
    put_value(printer, event, value, level);
    put_char(&printer->out, '\n');
}

static void put_members(struct printer *printer, const struct jfrc_value *event,
                        const struct jfrc_value *value, size_t level)
{
    bool is_struct = value->kind == JFRC_KIND_STRUCT;
    put(&printer->out, is_struct ? "{\n" : "[\n");
    struct jfrc_members members = jfrc_value_members(*value);
    for (struct jfrc_value member; printer_next(printer, &members, &member);) {
        if (is_struct) {
            put_field(printer, event, &member, level + 1);
        } else {
            put_indent(printer, level + 1);
            put_value(printer, event, &member, level + 1);
            put(&printer->out, members.left > 0 ? ", \n" : "\n");
        }
    }
    put_line(printer, level, is_struct ? "}" : "]");
}

static void put_value(struct printer *printer, const struct jfrc_value *event, const struct jfrc_value *value,
                      size_t level)
{
    if (value->kind != JFRC_KIND_STRUCT && value->kind != JFRC_KIND_ARRAY) {
        if (value->kind == JFRC_KIND_NULL)
            put(&printer->out, "N/A");
        else
            put_readable_scalar(printer, value);
        return;
    }
    if (value->kind == JFRC_KIND_STRUCT && strcmp(jfrc_type_name(value->type), "jdk.types.OldObject") == 0) {
        put_referrers(printer, event, *value, level);
        return;
    }
    describe_fn *describe = value->kind == JFRC_KIND_STRUCT ? describer_of(value->type) : NULL;
    struct visit visit;
    enum entry entry = printer_enter(printer, value, describe ? VARIANT_ONE_LINE : level, &visit);
    if (entry == ENTRY_CUT)
        put(&printer->out, "N/A");
    if (entry != ENTRY_NEW)
        return;
    if (describe)
        describe(printer, *value);
    else
        put_members(printer, event, value, level);
    printer_leave(printer, &visit);
}

/* The event's own stack: the top frames, without those that the JVM hides from stack traces too. */
static void put_call_chain(struct printer *printer, const struct jfrc_value *stack)
{
    struct visit visit;
    if (printer_enter(printer, stack, VARIANT_CALL_CHAIN, &visit) != ENTRY_NEW)
        return;
    put_line(printer, 1, "stackTrace = [\n");
    struct jfrc_members frames = jfrc_value_members(jfrc_value_field(*stack, "frames"));
    struct jfrc_value frame;
    for (size_t shown = 0; shown < printer->stack_depth && printer_next(printer, &frames, &frame);) {
        if (integer_field(jfrc_value_field(frame, "method"), "hidden"))
            continue;
        put_indent(printer, 2);
        describe_frame(printer, frame);
        put_char(&printer->out, '\n');
        shown++;
    }
    if (frames.left > 0 || integer_field(*stack, "truncated"))
        put_line(printer, 2, "...\n");
    put_line(printer, 1, "]\n");
    printer_leave(printer, &visit);
}

static void put_event(struct printer *printer, const struct jfrc_value *event)
{
    put_name(&printer->out, jfrc_type_name(event->type));
    put(&printer->out, " {\n");
    struct jfrc_value thread = {0};
    struct jfrc_value stack = {0};
    struct jfrc_members members = jfrc_value_members(*event);
    for (struct jfrc_value member; printer_next(printer, &members, &member);) {
        const char *name = jfrc_field_name(member.field);
        if (strcmp(name, "eventThread") == 0)
            thread = member;
        else if (strcmp(name, "stackTrace") == 0)
            stack = member;
        else if (strcmp(name, "duration") != 0 || member.kind != JFRC_KIND_LONG ||
                 jfrc_value_integer(member) != 0)
            put_field(printer, event, &member, 1);
    }
    if (thread.kind)
        put_field(printer, event, &thread, 1);
    if (stack.kind == JFRC_KIND_STRUCT)
        put_call_chain(printer, &stack);
    else if (stack.kind)
        put_field(printer, event, &stack, 1);
    put(&printer->out, "}\n\n");
}

const struct print_format text_format = {"", "", "", put_event, NULL};
