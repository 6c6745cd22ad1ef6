#include "support/java_names.h"

#include <ctype.h>
#include <inttypes.h>

#include "symbols/demangle.h"

void put_string_value(struct buffer *out, struct jfrc_value string)
{
    size_t length;
    const char *text = jfrc_value_string(string, &length);
    put_bytes(out, text, length);
}

static void put_dotted(struct buffer *out, const char *name, size_t length)
{
    char *copy = buffer_extend(out, length);
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(name[i] == '/' ? '.' : name[i]);
}

/* Writes the type descriptor at `at`, such as "[Ljava/lang/String;", and returns what follows it. */
static const char *put_descriptor(struct buffer *out, const char *at, const char *end, bool is_simple,
                                  int64_t array_length)
{
    static const char *const primitives[128] = {
        ['B'] = "byte", ['C'] = "char", ['D'] = "double", ['F'] = "float",
        ['I'] = "int",  ['J'] = "long", ['S'] = "short",  ['Z'] = "boolean",
    };
    size_t dimensions = 0;
    for (; at < end && *at == '['; at++)
        dimensions++;
    unsigned char tag = at < end ? (unsigned char)*at++ : 0;
    if (tag == 'L') {
        const char *name = at;
        for (; at < end && *at != ';'; at++) {
            if (is_simple && (*at == '/' || *at == '.'))
                name = at + 1;
        }
        put_dotted(out, name, (size_t)(at - name));
        at += at < end;
    } else {
        put(out, tag < 128 && primitives[tag] ? primitives[tag] : "?");
    }
    for (size_t i = 0; i < dimensions; i++) {
        if (i == 0 && array_length > 0)
            put_format(out, "[%" PRId64 "]", array_length);
        else
            put(out, "[]");
    }
    return at;
}

void put_class_name(struct buffer *out, struct jfrc_value class_value, int64_t array_length)
{
    size_t length;
    const char *name = jfrc_value_string(jfrc_value_field(class_value, "name"), &length);
    if (length > 0 && name[0] == '[')
        put_descriptor(out, name, name + length, false, array_length);
    else
        put_dotted(out, name, length);
}

/*
 * The part of a dotted class name that is the same in every run. JDKs write "A$$Lambda$7.123456",
 * "A$$Lambda$7+0x0000000800c01000.123456", "A$$Lambda.0x00007f0c01000" and "LambdaForm$MH.123456".
 */
static size_t stable_length(const char *name, size_t length)
{
    static const char lambda[] = "$$Lambda";
    const char *mark = memmem(name, length, lambda, strlen(lambda));
    size_t after = mark ? (size_t)(mark - name) + strlen(lambda) : length;
    if (after < length && strchr("$+.", name[after]))
        return after;
    const char *address = memmem(name, length, "+0x", 3);
    if (!address)
        address = memmem(name, length, ".0x", 3);
    if (address)
        return (size_t)(address - name);

    /* Native frames have a library for their class, and "libc.so.6" must stay. */
    size_t stem = length;
    while (stem > 0 && isdigit((unsigned char)name[stem - 1]))
        stem--;
    bool has_hash = stem > 1 && stem < length && name[stem - 1] == '.' && memchr(name, '$', stem);
    return has_hash ? stem - 1 : length;
}

static void put_parameters(struct buffer *out, struct jfrc_value method)
{
    size_t length;
    const char *descriptor = jfrc_value_string(jfrc_value_field(method, "descriptor"), &length);
    const char *end = length > 0 && descriptor[0] == '(' ? memrchr(descriptor, ')', length) : NULL;
    if (!end)
        return;
    put_char(out, '(');
    for (const char *at = descriptor + 1; at < end;) {
        at = put_descriptor(out, at, end, true, 0);
        put(out, at < end ? ", " : "");
    }
    put_char(out, ')');
}

/* Profilers give native functions this descriptor, which no Java method can have. */
static bool is_native_function(struct jfrc_value method)
{
    size_t length;
    const char *descriptor = jfrc_value_string(jfrc_value_field(method, "descriptor"), &length);
    return length == 4 && memcmp(descriptor, "()L;", 4) == 0;
}

void put_method_name(struct buffer *out, struct jfrc_value method, unsigned style)
{
    put_function_name(out, method, NULL, style);
}

void put_function_name(struct buffer *out, struct jfrc_value method, const char *function, unsigned style)
{
    size_t start = out->size;
    put_class_name(out, jfrc_value_field(method, "type"), 0);
    if (style & METHOD_STABLE)
        out->size = start + stable_length(out->data + start, out->size - start);
    if (out->size > start)
        put_char(out, '.');
    size_t name_start = out->size;
    size_t length = function ? strlen(function) : 0;
    const char *name = function ? function : jfrc_value_string(jfrc_value_field(method, "name"), &length);
    if (length > 0 && name[0] == '_' &&
        jfrc_value_integer(jfrc_value_field(method, "modifiers")) & NATIVE_MODIFIER)
        put_demangled(out, name, length);
    else
        put_bytes(out, name, length);
    /* A C++ function's name has its parameters in it. */
    bool has_parameters = out->size > name_start &&
                          memchr(out->data + name_start, '(', out->size - name_start) &&
                          (jfrc_value_integer(jfrc_value_field(method, "modifiers")) & NATIVE_MODIFIER ||
                           is_native_function(method));
    if (style & METHOD_PARAMETERS && !has_parameters &&
        !(style & METHOD_STABLE && is_native_function(method)))
        put_parameters(out, method);
    if (out->size == start)
        put(out, "[unknown]");
}
