#include "jfr/reader/legacy_descriptor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "jfr/format/element.h"
#include "jfr/reader/legacy_names.h"

/* The ids of the types that every chunk gets. */
enum builtin {
    BOOLEAN = 4,
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    STRING,
    UNSIGNED,
    PERCENTAGE,
    ADDRESS,
    LABEL, /* from here on, annotations with a value */
    DESCRIPTION,
    TIMESTAMP,
    TIMESPAN,
    DATA_AMOUNT,
    BUILTINS_END,
};

static const char *const builtin_names[BUILTINS_END] = {
    [BOOLEAN] = "boolean",
    [BYTE] = "byte",
    [SHORT] = "short",
    [INT] = "int",
    [LONG] = "long",
    [FLOAT] = "float",
    [DOUBLE] = "double",
    [STRING] = "java.lang.String",
    [UNSIGNED] = "jdk.jfr.Unsigned",
    [PERCENTAGE] = "jdk.jfr.Percentage",
    [ADDRESS] = "jdk.jfr.MemoryAddress",
    [LABEL] = "jdk.jfr.Label",
    [DESCRIPTION] = "jdk.jfr.Description",
    [TIMESTAMP] = "jdk.jfr.Timestamp",
    [TIMESPAN] = "jdk.jfr.Timespan",
    [DATA_AMOUNT] = "jdk.jfr.DataAmount",
};

struct annotation {
    enum builtin type;
    const char *value;
};

/* By the content of a number. */
static const struct annotation meanings[] = {
    [JFRC_LEGACY_BYTES] = {DATA_AMOUNT, "BYTES"},
    [JFRC_LEGACY_EPOCH_MILLIS] = {TIMESTAMP, "MILLISECONDS_SINCE_EPOCH"},
    [JFRC_LEGACY_MILLIS] = {TIMESPAN, "MILLISECONDS"},
    [JFRC_LEGACY_NANOS] = {TIMESPAN, "NANOSECONDS"},
    [JFRC_LEGACY_TICKS] = {TIMESPAN, "TICKS"},
    [JFRC_LEGACY_ADDRESS] = {ADDRESS, NULL},
    [JFRC_LEGACY_PERCENTAGE] = {PERCENTAGE, NULL},
};

/* A descriptor is its strings and then a tree that refers to them. Each use here gets a string of its own. */
struct writer {
    struct jfrc_bytes strings;
    size_t string_count;
    struct jfrc_bytes tree;
    size_t class_count;
};

static bool is_full(const struct writer *writer)
{
    return writer->strings.size + writer->tree.size > JFRC_DESCRIPTOR_MAX_BYTES;
}

static void put_string(struct writer *writer, const char *text)
{
    jfrc_bytes_put_utf8(&writer->strings, text, strlen(text));
    jfrc_bytes_put_varint(&writer->tree, writer->string_count++);
}

/* Of the `count` pairs of a name and a value, those without a value are left out. The children follow. */
static void put_element(struct writer *writer, const char *name, const char *const *pairs, size_t count,
                        size_t child_count)
{
    put_string(writer, name);
    size_t given_count = 0;
    for (size_t i = 0; i < count; i++)
        given_count += pairs[2 * i + 1] != NULL;
    jfrc_bytes_put_varint(&writer->tree, given_count);
    for (size_t i = 0; i < 2 * count; i++) {
        if (pairs[i | 1])
            put_string(writer, pairs[i]);
    }
    jfrc_bytes_put_varint(&writer->tree, child_count);
}

struct text {
    char text[256];
};

static struct text decimal(int64_t number)
{
    struct text digits;
    snprintf(digits.text, sizeof digits.text, "%" PRId64, number);
    return digits;
}

/* The JDK's reader takes only names that Java allows. */
static struct text identifier(const char *prefix, const char *name, bool has_dots)
{
    struct text made;
    snprintf(made.text, sizeof made.text, "%s%s", prefix, *name ? name : "_");
    for (char *at = made.text + strlen(prefix); *at; at++) {
        bool starts_word = at == made.text || at[-1] == '.';
        bool is_letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
        if (has_dots && (*at == '/' || *at == '.') && !starts_word && at[1])
            *at = '.';
        else if (!is_letter && (starts_word || *at < '0' || *at > '9'))
            *at = '_';
    }
    return made;
}

static void put_annotation(struct writer *writer, struct annotation annotation)
{
    struct text id = decimal(annotation.type);
    if (annotation.type)
        put_element(writer, "annotation", (const char *[]){"class", id.text, "value", annotation.value}, 2,
                    0);
}

static void put_declared_field(struct writer *writer, const char *name, const struct jfrc_legacy_field *field,
                               struct annotation meaning)
{
    static const enum builtin primitives[] = {BOOLEAN, BYTE, BYTE,  SHORT,  SHORT,  INT,   INT,
                                              LONG,    LONG, FLOAT, DOUBLE, STRING, STRING};
    uint64_t type_id = field->pool      ? field->pool->new_id
                       : field->members ? field->members->new_id
                                        : primitives[field->encoding];
    bool is_unsigned = !field->pool && jfrc_legacy_is_integer(field->encoding) && field->encoding % 2 == 0;
    struct text id = decimal((int64_t)type_id);
    put_element(writer, "field",
                (const char *[]){"name", name, "class", id.text, "constantPool", field->pool ? "true" : NULL,
                                 "dimension", field->is_array ? "1" : NULL},
                4, (size_t)(field->label != NULL) + (meaning.type != 0) + is_unsigned);
    put_annotation(writer, (struct annotation){field->label ? LABEL : 0, field->label});
    put_annotation(writer, meaning);
    put_annotation(writer, (struct annotation){is_unsigned ? UNSIGNED : 0, NULL});
}

static void put_plain_field(struct writer *writer, const char *name, enum jfrc_legacy_encoding encoding,
                            struct annotation meaning)
{
    put_declared_field(writer, name, &(struct jfrc_legacy_field){.encoding = encoding}, meaning);
}

static void put_fields(struct writer *writer, const char *type_name, const struct jfrc_legacy_struct *owner)
{
    for (size_t i = 0; i < owner->field_count && !is_full(writer); i++) {
        const struct jfrc_legacy_field *field = &owner->fields[i];
        bool has_meaning = !field->pool && field->encoding > JFRC_LEGACY_BOOLEAN &&
                           field->encoding < JFRC_LEGACY_UTF8 &&
                           field->content < sizeof meanings / sizeof *meanings;
        struct text name = identifier("", jfrc_legacy_field_name(type_name, field->name), false);
        put_declared_field(writer, name.text, field,
                           meanings[has_meaning ? field->content : JFRC_LEGACY_PLAIN]);
    }
}

static void put_class(struct writer *writer, uint64_t id, const char *name, const char *super_name,
                      bool is_simple, size_t child_count)
{
    struct text digits = decimal((int64_t)id);
    put_element(writer, "class",
                (const char *[]){"id", digits.text, "name", name, "superType", super_name, "simpleType",
                                 is_simple ? "true" : NULL},
                4, child_count);
    writer->class_count++;
}

const struct jfrc_legacy_field *jfrc_legacy_group_field(const struct jfrc_legacy_types *types)
{
    const struct jfrc_legacy_pool *threads = jfrc_legacy_find_pool(types, JFRC_LEGACY_JAVA_THREAD);
    for (size_t i = 0; threads && i < threads->value->field_count; i++) {
        const struct jfrc_legacy_field *field = &threads->value->fields[i];
        if (field->pool && !field->is_array && strcmp(field->name, "group") == 0)
            return field;
    }
    return NULL;
}

static void put_thread(struct writer *writer, const struct jfrc_legacy_types *types, uint64_t id)
{
    const struct jfrc_legacy_field *group = jfrc_legacy_group_field(types);
    struct annotation none = {0};
    put_class(writer, id, "java.lang.Thread", NULL, false, 4 + (group != NULL));
    put_plain_field(writer, "osName", JFRC_LEGACY_UTF8, none);
    put_plain_field(writer, "osThreadId", JFRC_LEGACY_I8, none);
    put_plain_field(writer, "javaName", JFRC_LEGACY_UTF8, none);
    put_plain_field(writer, "javaThreadId", JFRC_LEGACY_I8, none);
    if (group)
        put_declared_field(writer, "group", group, none);
}

static void put_pool(struct writer *writer, const struct jfrc_legacy_types *types,
                     const struct jfrc_legacy_pool *pool)
{
    struct text made = identifier("jdk.types.", pool->name, false);
    const char *name = jfrc_legacy_type_name(pool->name) ? jfrc_legacy_type_name(pool->name) : made.text;
    const struct jfrc_legacy_struct *value = pool->value;
    if (pool->id == JFRC_LEGACY_OS_THREAD) {
        put_thread(writer, types, pool->new_id);
    } else if (pool->id != JFRC_LEGACY_JAVA_THREAD) {
        put_class(writer, pool->new_id, name, NULL, value->field_count == 1 && !value->fields[0].is_array,
                  value->field_count);
        put_fields(writer, name, value);
    }
}

/* These have no names in the file. */
static void put_struct(struct writer *writer, const struct jfrc_legacy_struct *own)
{
    struct text name =
        identifier("jdk.types.", strcmp(own->use, "frames") == 0 ? "StackFrame" : own->use, false);
    if (strcmp(own->use, "frames") != 0)
        snprintf(name.text + strnlen(name.text, 200), 32, "%" PRIu64, own->new_id);
    put_class(writer, own->new_id, name.text, NULL, false, own->field_count);
    put_fields(writer, name.text, own);
}

static void put_event(struct writer *writer, const struct jfrc_legacy_event *event)
{
    struct text made = identifier("", event->path, true);
    const char *name = jfrc_legacy_type_name(event->path) ? jfrc_legacy_type_name(event->path) : made.text;
    bool has_description = event->description[0];
    put_class(writer, event->new_id, name, "jdk.jfr.Event", false,
              (size_t)2 + has_description + event->has_duration + event->keys.field_count +
                  event->value->field_count);
    put_annotation(writer, (struct annotation){LABEL, event->label});
    put_annotation(writer, (struct annotation){has_description ? DESCRIPTION : 0, event->description});
    put_plain_field(writer, "startTime", JFRC_LEGACY_I8, (struct annotation){TIMESTAMP, "TICKS"});
    if (event->has_duration)
        put_plain_field(writer, "duration", JFRC_LEGACY_I8, meanings[JFRC_LEGACY_TICKS]);
    put_fields(writer, name, &event->keys);
    put_fields(writer, name, event->value);
}

static void put_classes(struct writer *writer, const struct jfrc_legacy_types *types)
{
    for (enum builtin type = BOOLEAN; type < BUILTINS_END; type++) {
        put_class(writer, type, builtin_names[type], type > STRING ? "java.lang.annotation.Annotation" : NULL,
                  false, type >= LABEL);
        if (type >= LABEL)
            put_plain_field(writer, "value", JFRC_LEGACY_UTF8, (struct annotation){0});
    }
    const struct jfrc_legacy_pool *pools = (const void *)types->pools.data;
    for (size_t i = 0; i < types->pools.size / sizeof *pools && !is_full(writer); i++)
        put_pool(writer, types, &pools[i]);
    struct jfrc_legacy_struct *const *structs = (const void *)types->structs.data;
    for (size_t i = 0; i < types->structs.size / sizeof(struct jfrc_legacy_struct *) && !is_full(writer);
         i++) {
        if (structs[i]->use)
            put_struct(writer, structs[i]);
    }
    const struct jfrc_legacy_event *events = (const void *)types->events.data;
    for (size_t i = 0; i < types->events.size / sizeof *events && !is_full(writer); i++)
        put_event(writer, &events[i]);
}

enum jfrc_status jfrc_legacy_descriptor_put(struct jfrc_bytes *out, const struct jfrc_legacy_types *types)
{
    struct writer writer = {0};
    put_classes(&writer, types);
    bool was_full = is_full(&writer);
    /* Only now is it known how many classes there are. */
    struct jfrc_bytes classes = writer.tree;
    writer.tree = (struct jfrc_bytes){.failed = classes.failed};
    put_element(&writer, "root", NULL, 0, 2);
    put_element(&writer, "metadata", NULL, 0, writer.class_count);
    jfrc_bytes_put(&writer.tree, classes.data, classes.size);
    struct text offset = decimal(types->utc_offset_ms);
    put_element(&writer, "region", (const char *[]){"gmtOffset", offset.text, "locale", ""}, 2, 0);

    jfrc_bytes_put_varint(out, writer.string_count);
    jfrc_bytes_put(out, writer.strings.data, writer.strings.size);
    jfrc_bytes_put(out, writer.tree.data, writer.tree.size);
    bool lacks_memory = out->failed || writer.strings.failed || writer.tree.failed;
    jfrc_bytes_free(&classes);
    jfrc_bytes_free(&writer.strings);
    jfrc_bytes_free(&writer.tree);
    return lacks_memory ? JFRC_ERROR_MEMORY : was_full ? JFRC_ERROR_LIMIT : JFRC_OK;
}
