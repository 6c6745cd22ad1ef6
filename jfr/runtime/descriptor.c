#include "jfr/runtime/descriptor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "jfr/runtime/value_types.h"
#include "os/hash_table.h"
#include "os/local_time.h"

enum {
    FIRST_BUILTIN_ID = 4,
    MAX_BUILTIN_FIELDS = 6,
};

enum shape {
    PLAIN,
    POOLED,
    ARRAY,
};

struct field {
    const char *name;
    const char *label;
    const char *type;
    enum shape shape;
    const char *annotation, *annotation_value;
};

#define STRING "java.lang.String"
#define ANNOTATION "java.lang.annotation.Annotation"
#define EVENT "jdk.jfr.Event"
#define CONTENT_TYPE "jdk.jfr.ContentType"

/* clang-format off */
#define FIELD(name, label, type) {name, label, type, PLAIN, NULL, NULL}
#define KEY(name, label, type) {name, label, type, POOLED, NULL, NULL}
#define SYMBOL(name, label) KEY(name, label, "jdk.types.Symbol")
#define START_TIME {"startTime", "Start Time", "long", PLAIN, "jdk.jfr.Timestamp", "TICKS"}
#define BYTES(name, label) {name, label, "long", PLAIN, "jdk.jfr.DataAmount", "BYTES"}
#define SHARE(name, label) {name, label, "float", PLAIN, "jdk.jfr.Percentage", NULL}
#define ADDRESS(name, label) {name, label, "long", PLAIN, "jdk.jfr.MemoryAddress", NULL}
#define FIRST_PROFILE_TYPE "jdk.types.ThreadState"
#define VALUE FIELD("value", NULL, STRING)

/* The names, and the order of fields, are those that JFR's tools know. */
static const struct builtin {
    const char *name;
    const char *super_name;
    const char *label;
    bool is_simple;
    bool is_content_type;
    struct field fields[MAX_BUILTIN_FIELDS];
} builtins[] = {
    {.name = "boolean"}, {.name = "char"}, {.name = "float"}, {.name = "double"}, {.name = "byte"},
    {.name = "short"}, {.name = "int"}, {.name = "long"}, {.name = STRING},

    {"jdk.types.Symbol", .is_simple = true, .fields = {FIELD("string", "String", STRING)}},
    {"jdk.types.FrameType", .is_simple = true, .fields = {FIELD("description", "Description", STRING)}},
    {"java.lang.Thread", .label = "Thread", .fields = {
        FIELD("osName", "OS Thread Name", STRING), FIELD("osThreadId", "OS Thread Id", "long"),
        FIELD("javaName", "Java Thread Name", STRING), FIELD("javaThreadId", "Java Thread Id", "long"),
        KEY("group", "Thread Group", "jdk.types.ThreadGroup"), FIELD("virtual", "Virtual Thread", "boolean")}},
    {"jdk.types.ThreadGroup", .fields = {KEY("parent", "Parent", "jdk.types.ThreadGroup"), FIELD("name", "Name", STRING)}},
    {"java.lang.Class", .label = "Class or Library", .fields = {
        KEY("classLoader", "Class Loader", "jdk.types.ClassLoader"), SYMBOL("name", "Name"),
        KEY("package", "Package", "jdk.types.Package"), FIELD("modifiers", "Modifiers", "int"),
        FIELD("hidden", "Hidden", "boolean")}},
    {"jdk.types.ClassLoader", .fields = {KEY("type", "Type", "java.lang.Class"), SYMBOL("name", "Name")}},
    {"jdk.types.Package", .fields = {
        SYMBOL("name", "Name"), KEY("module", "Module", "jdk.types.Module"), FIELD("exported", "Exported", "boolean")}},
    {"jdk.types.Module", .fields = {
        SYMBOL("name", "Name"), SYMBOL("version", "Version"), SYMBOL("location", "Location"),
        KEY("classLoader", "Class Loader", "jdk.types.ClassLoader")}},
    {"jdk.types.Method", .label = "Method or Function", .fields = {
        KEY("type", "Type", "java.lang.Class"), SYMBOL("name", "Name"), SYMBOL("descriptor", "Descriptor"),
        FIELD("modifiers", "Modifiers", "int"), FIELD("hidden", "Hidden", "boolean")}},
    {"jdk.types.StackFrame", .fields = {
        KEY("method", "Method", "jdk.types.Method"), FIELD("lineNumber", "Line Number", "int"),
        FIELD("bytecodeIndex", "Bytecode Index", "int"), KEY("type", "Frame Type", "jdk.types.FrameType")}},
    {"jdk.types.StackTrace", .label = "Stack Trace", .fields = {
        FIELD("truncated", "Truncated", "boolean"), {"frames", "Frames", "jdk.types.StackFrame", ARRAY, NULL, NULL}}},
    {"jdk.types.ChunkHeader", .fields = {{"payload", "Payload", "byte", ARRAY, NULL, NULL}}},

    {"jdk.jfr.Label", ANNOTATION, .fields = {VALUE}},
    {"jdk.jfr.Description", ANNOTATION, .fields = {VALUE}},
    {"jdk.jfr.Category", ANNOTATION, .fields = {{"value", NULL, STRING, ARRAY, NULL, NULL}}},
    {CONTENT_TYPE, .super_name = ANNOTATION},
    {"jdk.jfr.Unsigned", ANNOTATION, .is_content_type = true},
    {"jdk.jfr.Percentage", ANNOTATION, .is_content_type = true},
    {"jdk.jfr.Frequency", ANNOTATION, .is_content_type = true},
    {"jdk.jfr.MemoryAddress", ANNOTATION, .is_content_type = true},
    {"jdk.jfr.DataAmount", ANNOTATION, .is_content_type = true, .fields = {VALUE}},
    {"jdk.jfr.Timespan", ANNOTATION, .is_content_type = true, .fields = {VALUE}},
    {"jdk.jfr.Timestamp", ANNOTATION, .is_content_type = true, .fields = {VALUE}},

    {"jdk.DataLoss", EVENT, "Data Loss", .fields = {
        START_TIME, {"amount", "Amount", "long", PLAIN, "jdk.jfr.DataAmount", "BYTES"},
        {"total", "Total", "long", PLAIN, "jdk.jfr.DataAmount", "BYTES"}}},

    /* From here on, only in a process that has been profiled. */
    {FIRST_PROFILE_TYPE, .is_simple = true, .fields = {FIELD("name", "Name", STRING)}},
    {"jdk.ExecutionSample", EVENT, "Method Profiling Sample", .fields = {
        START_TIME, KEY("sampledThread", "Thread", "java.lang.Thread"),
        KEY("stackTrace", "Stack Trace", "jdk.types.StackTrace"), KEY("state", "Thread State", FIRST_PROFILE_TYPE)}},
    {"jdk.CPULoad", EVENT, "CPU Load", .fields = {
        START_TIME, SHARE("jvmUser", "Process User"), SHARE("jvmSystem", "Process System"),
        SHARE("machineTotal", "Machine Total")}},
    {"jdk.ResidentSetSize", EVENT, "Resident Set Size", .fields = {
        START_TIME, BYTES("size", "Resident Set Size"), BYTES("peak", "Peak Resident Set Size")}},
    {"jdk.JavaThreadStatistics", EVENT, "Thread Statistics", .fields = {
        START_TIME, FIELD("activeCount", "Active Threads", "long"), FIELD("daemonCount", "Daemon Threads", "long"),
        FIELD("accumulatedCount", "Accumulated Threads", "long"), FIELD("peakCount", "Peak Threads", "long")}},
    {"jdk.NativeLibrary", EVENT, "Native Library", .fields = {
        START_TIME, FIELD("name", "Name", STRING), ADDRESS("baseAddress", "Base Address"),
        ADDRESS("topAddress", "Top Address")}},
};

static const struct field common_fields[] = {
    START_TIME,
    {"duration", "Duration", "long", PLAIN, "jdk.jfr.Timespan", "TICKS"},
    KEY("eventThread", "Event Thread", "java.lang.Thread"),
    KEY("stackTrace", "Stack Trace", "jdk.types.StackTrace"),
};
/* clang-format on */

_Static_assert(FIRST_BUILTIN_ID + JFRC_COUNT(builtins) <= JFRC_FIRST_OWN_EVENT_ID, "ids must not collide");

struct string {
    size_t index;
    UT_hash_handle hh;
    char text[];
};

/* Elements refer to their strings by index, so the two are gathered side by side. */
struct builder {
    struct string *table;
    struct jfrc_bytes strings;
    struct jfrc_bytes tree;
};

/* 0 if there is no such type. */
static size_t builtin_id(const char *name)
{
    for (size_t i = 0; i < JFRC_COUNT(builtins); i++) {
        if (strcmp(builtins[i].name, name) == 0)
            return FIRST_BUILTIN_ID + i;
    }
    return 0;
}

_Atomic bool jfrc_descriptor_has_profile_types;

static size_t builtin_count(void)
{
    return jfrc_descriptor_has_profile_types ? JFRC_COUNT(builtins)
                                             : builtin_id(FIRST_PROFILE_TYPE) - FIRST_BUILTIN_ID;
}

bool jfrc_descriptor_has_builtin_type(const char *name)
{
    return builtin_id(name) != 0 && builtin_id(name) - FIRST_BUILTIN_ID < builtin_count();
}

bool jfrc_descriptor_has_common_field(const char *name)
{
    for (size_t i = 0; i < JFRC_COUNT(common_fields); i++) {
        if (strcmp(common_fields[i].name, name) == 0)
            return true;
    }
    return false;
}

static void put_counted(struct builder *builder, const char *text, size_t length)
{
    struct string *string;
    HASH_FIND(hh, builder->table, text, (unsigned)length, string);
    if (!string && (string = malloc(sizeof *string + length))) {
        string->index = HASH_COUNT(builder->table);
        memcpy(string->text, text, length);
        HASH_ADD_KEYPTR(hh, builder->table, string->text, (unsigned)length, string);
        jfrc_bytes_put_utf8(&builder->strings, text, length);
        if (!JFRC_HASH_ADDED(string->hh)) {
            free(string);
            string = NULL;
        }
    }
    builder->tree.failed |= !string;
    jfrc_bytes_put_varint(&builder->tree, string ? string->index : 0);
}

static void put_text(struct builder *builder, const char *text)
{
    put_counted(builder, text, strlen(text));
}

static void put_attribute(struct builder *builder, const char *name, const char *value)
{
    if (value) {
        put_text(builder, name);
        put_text(builder, value);
    }
}

static void put_number(struct builder *builder, const char *name, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    put_attribute(builder, name, text);
}

/* That many attributes must follow, then a count of children, then those. */
static void begin_element(struct builder *builder, const char *name, size_t attribute_count)
{
    put_text(builder, name);
    jfrc_bytes_put_varint(&builder->tree, attribute_count);
}

static void begin_children(struct builder *builder, size_t count)
{
    jfrc_bytes_put_varint(&builder->tree, count);
}

static void put_annotation(struct builder *builder, const char *type, const char *value)
{
    begin_element(builder, "annotation", 1U + (value != NULL));
    put_number(builder, "class", (int64_t)builtin_id(type));
    put_attribute(builder, "value", value);
    begin_children(builder, 0);
}

static void put_category(struct builder *builder, const char *category)
{
    size_t levels = 1;
    for (const char *at = category; (at = strchr(at, '/')); at++)
        levels++;
    begin_element(builder, "annotation", 1 + levels);
    put_number(builder, "class", (int64_t)builtin_id("jdk.jfr.Category"));
    for (size_t level = 0; level < levels; level++) {
        char name[32];
        snprintf(name, sizeof name, "value-%zu", level);
        put_text(builder, name);
        size_t length = strcspn(category, "/");
        put_counted(builder, category, length);
        category += length + 1;
    }
    begin_children(builder, 0);
}

static void put_field(struct builder *builder, struct field field, const char *description)
{
    begin_element(builder, "field", 2U + (field.shape != PLAIN));
    put_attribute(builder, "name", field.name);
    put_number(builder, "class", (int64_t)builtin_id(field.type));
    put_attribute(builder, "constantPool", field.shape == POOLED ? "true" : NULL);
    put_attribute(builder, "dimension", field.shape == ARRAY ? "1" : NULL);
    begin_children(builder, 0U + (field.label != NULL) + (field.annotation != NULL) + (description != NULL));
    if (description)
        put_annotation(builder, "jdk.jfr.Description", description);
    if (field.label)
        put_annotation(builder, "jdk.jfr.Label", field.label);
    if (field.annotation)
        put_annotation(builder, field.annotation, field.annotation_value);
}

/* Writes the label itself; `other_count` more children must follow. */
static void begin_class(struct builder *builder, const struct builtin *type, uint64_t id, size_t other_count)
{
    begin_element(builder, "class", 2U + (type->super_name != NULL) + type->is_simple);
    put_attribute(builder, "name", type->name);
    put_number(builder, "id", (int64_t)id);
    put_attribute(builder, "superType", type->super_name);
    put_attribute(builder, "simpleType", type->is_simple ? "true" : NULL);
    begin_children(builder, other_count + (type->label != NULL));
    if (type->label)
        put_annotation(builder, "jdk.jfr.Label", type->label);
}

static void put_builtin(struct builder *builder, const struct builtin *type)
{
    size_t field_count = 0;
    while (field_count < MAX_BUILTIN_FIELDS && type->fields[field_count].name)
        field_count++;
    begin_class(builder, type, builtin_id(type->name), field_count + type->is_content_type);
    if (type->is_content_type)
        put_annotation(builder, CONTENT_TYPE, NULL);
    for (size_t i = 0; i < field_count; i++)
        put_field(builder, type->fields[i], NULL);
}

static void put_event(struct builder *builder, const struct jfrc_event_type *type)
{
    const struct jfrc_event_def *def = &type->def;
    begin_class(
        builder, &(struct builtin){.name = def->name, .super_name = EVENT, .label = def->label}, type->own_id,
        JFRC_COUNT(common_fields) + def->field_count + (def->category != NULL) + (def->description != NULL));
    if (def->category)
        put_category(builder, def->category);
    if (def->description)
        put_annotation(builder, "jdk.jfr.Description", def->description);
    for (size_t i = 0; i < JFRC_COUNT(common_fields); i++)
        put_field(builder, common_fields[i], NULL);
    for (const struct jfrc_field_def *field = def->fields; field < def->fields + def->field_count; field++) {
        const struct jfrc_value_info *info = jfrc_value_info(field->type);
        put_field(builder,
                  (struct field){field->name, field->label, info->java_type,
                                 field->type == JFRC_VALUE_THREAD ? POOLED : PLAIN, info->annotation,
                                 info->annotation_value},
                  def->field_details[field - def->fields].description);
    }
}

static void put_region(struct builder *builder)
{
    struct tm local = jfrc_local_time();
    begin_element(builder, "region", 2);
    put_attribute(builder, "locale", "en");
    put_number(builder, "gmtOffset", local.tm_gmtoff * 1000);
    begin_children(builder, 0);
}

void jfrc_descriptor_write(const struct jfrc_event_type *types, struct jfrc_bytes *out)
{
    size_t own_count = builtin_count(), count = own_count;
    for (const struct jfrc_event_type *type = types; type; type = type->next)
        count++;
    struct builder builder = {0};
    begin_element(&builder, "root", 0);
    begin_children(&builder, 2);
    begin_element(&builder, "metadata", 0);
    begin_children(&builder, count);
    for (size_t i = 0; i < own_count; i++)
        put_builtin(&builder, &builtins[i]);
    for (const struct jfrc_event_type *type = types; type; type = type->next)
        put_event(&builder, type);
    put_region(&builder);

    jfrc_bytes_put_varint(out, HASH_COUNT(builder.table));
    jfrc_bytes_put(out, builder.strings.data, builder.strings.size);
    jfrc_bytes_put(out, builder.tree.data, builder.tree.size);
    out->failed |= builder.strings.failed || builder.tree.failed;

    struct string *string = builder.table;
    HASH_CLEAR(hh, builder.table);
    for (struct string *next; string; string = next) {
        next = string->hh.next;
        free(string);
    }
    jfrc_bytes_free(&builder.strings);
    jfrc_bytes_free(&builder.tree);
}
