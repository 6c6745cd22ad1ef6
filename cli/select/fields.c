#include "select/fields.h"

#include <math.h>
#include <stdlib.h>

#include "render/numbers.h"
#include "render/printer.h"
#include "render/times.h"
#include "support/escape.h"
#include "support/filter.h"
#include "support/java_names.h"

enum {
    MAX_NAME_DEPTH = 4, /* a struct's name may be a struct, even the same one */
};

char *path_compile(const char *dotted)
{
    size_t length = strlen(dotted);
    char *path = allocated(calloc(length + 2, 1));
    for (size_t i = 0; i < length; i++)
        path[i] = (char)(dotted[i] == '.' ? '\0' : dotted[i]);
    return path;
}

const struct jfrc_field *field_named(const struct jfrc_type *type, const char *name)
{
    const struct jfrc_field *field;
    size_t index = 0;
    while ((field = jfrc_type_field(type, index++)) && strcmp(jfrc_field_name(field), name) != 0)
        ;
    return field;
}

static void doubt_field(struct doubt *doubt, const struct jfrc_type *type, const char *name)
{
    const struct jfrc_field *field;
    doubt_note(doubt, DOUBT_FIELD, SIZE_MAX, "%s has no field '%s'", jfrc_type_name(type), name);
    for (size_t i = 0; doubt && (field = jfrc_type_field(type, i)); i++)
        doubt_note(doubt, DOUBT_FIELD, name_distance(name, jfrc_field_name(field)),
                   "%s has no field '%s'; the nearest is %s", jfrc_type_name(type), name,
                   jfrc_field_name(field));
}

const struct jfrc_field *path_field(const struct jfrc_type *type, const char *path, struct doubt *doubt)
{
    const struct jfrc_field *field = NULL;
    for (; *path; path = path_rest(path), type = jfrc_field_type(field)) {
        if (!(field = field_named(type, path))) {
            doubt_field(doubt, type, path);
            break;
        }
    }
    return field;
}

static struct jfrc_value first_of(struct jfrc_value value)
{
    if (value.kind != JFRC_KIND_ARRAY)
        return value;
    struct jfrc_members members = jfrc_value_members(value);
    return jfrc_members_next(&members, &value) ? value : (struct jfrc_value){0};
}

struct jfrc_value path_value(struct jfrc_value value, const char *path)
{
    for (; *path; path = path_rest(path))
        value = first_of(jfrc_value_field(value, path));
    return value;
}

void reference_set(struct reference *reference, const char *text)
{
    *reference = (struct reference){.text = allocated(strdup(text)), .path = path_compile(text)};
}

void reference_free(struct reference *reference)
{
    free(reference->text);
    free(reference->path);
    buffer_free(&reference->doubt.text);
}

bool type_matches(const char *glob, const struct jfrc_type *type)
{
    const char *name = jfrc_type_name(type);
    return jfrc_type_is_event(type) && (glob_matches(glob, name) || glob_matches(glob, simple_name(name)));
}

const char *reference_path(const struct reference *reference, const struct jfrc_type *type,
                           struct doubt *doubt)
{
    const char *found = NULL;
    for (const char *path = reference->path; *path && !found && jfrc_type_is_event(type);) {
        path = path_rest(path);
        char *name = allocated(strndup(reference->text, (size_t)(path - 1 - reference->path)));
        char *glob = glob_compile(name);
        if (!type_matches(glob, type))
            doubt_note_type(doubt, name, jfrc_type_name(type));
        else if (!*path || path_field(type, path, doubt))
            found = path;
        free(glob);
        free(name);
    }
    return found;
}

bool field_is_number(const struct jfrc_field *field)
{
    enum jfrc_kind kind = jfrc_type_kind(jfrc_field_type(field));
    return kind >= JFRC_KIND_BYTE && kind <= JFRC_KIND_DOUBLE && kind != JFRC_KIND_CHAR;
}

enum dimension field_dimension(const struct jfrc_field *field)
{
    if (jfrc_field_flags(field) & JFRC_FIELD_IS_TIMESPAN)
        return DIMENSION_TIME;
    const struct jfrc_annotation *annotation;
    for (size_t i = 0; (annotation = jfrc_field_annotation(field, i)); i++) {
        const char *name = jfrc_type_name(jfrc_annotation_type(annotation));
        const char *value = jfrc_annotation_value(annotation, "value", 0);
        if (strcmp(name, "jdk.jfr.Percentage") == 0)
            return DIMENSION_SHARE;
        if (strcmp(name, "jdk.jfr.DataAmount") == 0 && value && strcmp(value, "BYTES") == 0)
            return DIMENSION_BYTES;
    }
    return DIMENSION_NONE;
}

bool value_number(struct jfrc_value value, long double *number)
{
    if (value.kind < JFRC_KIND_BYTE || value.kind > JFRC_KIND_DOUBLE)
        return false;
    if (value.kind >= JFRC_KIND_FLOAT) {
        *number = jfrc_value_double(value);
        return *number > -INFINITY;
    }
    unsigned flags = jfrc_field_flags(value.field);
    if (flags & (JFRC_FIELD_IS_TIMESPAN | JFRC_FIELD_IS_TIMESTAMP)) {
        struct jfrc_time time = jfrc_value_time(value);
        *number = time.seconds == INT64_MAX ? INFINITY : (long double)time.seconds * 1e9L + time.nanos;
        return time.seconds != INT64_MIN;
    }
    int64_t integer = jfrc_value_integer(value);
    *number = flags & JFRC_FIELD_IS_UNSIGNED ? (long double)(uint64_t)integer : (long double)integer;
    return integer != (value.kind == JFRC_KIND_INT ? INT32_MIN : INT64_MIN);
}

bool thread_is_virtual(struct jfrc_value thread)
{
    return jfrc_value_integer(jfrc_value_field(thread, "virtual")) != 0;
}

static void put_thread_name(struct buffer *out, struct jfrc_value thread)
{
    size_t start = out->size;
    put_string_value(out, jfrc_value_field(thread, "javaName"));
    if (out->size == start && thread_is_virtual(thread))
        put(out, "virtual");
    if (out->size == start)
        put_string_value(out, jfrc_value_field(thread, "osName"));
}

static void put_number_text(struct buffer *out, struct jfrc_value value)
{
    unsigned flags = jfrc_field_flags(value.field);
    int64_t integer = jfrc_value_integer(value);
    if (value.kind == JFRC_KIND_BOOLEAN)
        put(out, integer ? "true" : "false");
    else if (value.kind == JFRC_KIND_CHAR)
        put_utf16_unit(out, ESCAPE_LINE, (uint16_t)integer);
    else if (value.kind >= JFRC_KIND_FLOAT)
        put_real(out, jfrc_value_double(value), value.kind == JFRC_KIND_FLOAT);
    else if (flags & JFRC_FIELD_IS_TIMESPAN)
        put_iso_duration(out, jfrc_value_time(value));
    else if (flags & JFRC_FIELD_IS_TIMESTAMP)
        put_iso_instant(out, jfrc_value_time(value), 0);
    else if (flags & JFRC_FIELD_IS_UNSIGNED)
        put_unsigned(out, (uint64_t)integer, 1);
    else
        put_signed(out, integer);
}

/* Writes the name of a struct that has rules for it, or returns the member that stands for the struct. */
static bool put_known_struct(struct buffer *out, struct jfrc_value *value)
{
    const char *name = jfrc_type_name(value->type);
    if (strcmp(name, "java.lang.Class") == 0) {
        put_class_name(out, *value, 0);
    } else if (strcmp(name, "java.lang.Thread") == 0) {
        put_thread_name(out, *value);
    } else if (is_jdk_type(value->type, "Method")) {
        put_method_name(out, *value, METHOD_STABLE);
    } else {
        *value = first_of(jfrc_value_field(*value, is_jdk_type(value->type, "StackTrace")   ? "frames"
                                                   : is_jdk_type(value->type, "StackFrame") ? "method"
                                                                                            : "name"));
        return false;
    }
    return true;
}

/* A zero byte would end the text for those who take it as a C string. */
static void put_without_zeros(struct buffer *out, struct jfrc_value string)
{
    size_t length;
    const char *text = jfrc_value_string(string, &length);
    if (memchr(text, 0, length))
        put_escaped(out, ESCAPE_LINES, text, length);
    else
        put_bytes(out, text, length);
}

bool put_value_text(struct buffer *out, struct jfrc_value value)
{
    value = first_of(value);
    for (int depth = 0; depth < MAX_NAME_DEPTH && value.kind == JFRC_KIND_STRUCT; depth++) {
        if (put_known_struct(out, &value))
            return true;
    }
    if (value.kind == JFRC_KIND_NULL || value.kind > JFRC_KIND_STRING)
        return false;
    if (value.kind == JFRC_KIND_STRING)
        put_without_zeros(out, value);
    else
        put_number_text(out, value);
    return true;
}
