#include "jfr/constants/value.h"

#include <string.h>

/* clang-format off */
#define NUMBER(field) {.name = (field), .form = JFRC_PART_NUMBER}
#define TEXT(field) {.name = (field), .form = JFRC_PART_TEXT}
#define KEY(field, pool) {.name = (field), .form = JFRC_PART_KEY, .target = (pool)}
#define FRAMES(field) {.name = (field), .form = JFRC_PART_FRAMES}
#define FRAME_LAYOUT {"jdk.types.StackFrame", 4, { \
    KEY("method", JFRC_METHODS), NUMBER("lineNumber"), NUMBER("bytecodeIndex"), NUMBER("type")}}

const struct jfrc_layout jfrc_layouts[JFRC_POOL_ID_COUNT] = {
    [JFRC_STRINGS] = {"java.lang.String", 1, {TEXT("")}},
    [JFRC_SYMBOLS] = {"jdk.types.Symbol", 1, {TEXT("string")}},
    [JFRC_THREADS] = {"java.lang.Thread", 6, {
        TEXT("osName"), NUMBER("osThreadId"), TEXT("javaName"), NUMBER("javaThreadId"),
        KEY("group", JFRC_THREAD_GROUPS), NUMBER("virtual")}},
    [JFRC_THREAD_GROUPS] = {"jdk.types.ThreadGroup", 2, {KEY("parent", JFRC_THREAD_GROUPS), TEXT("name")}},
    /* No schema has "identity". It keeps apart loaders that are equal in all else. */
    [JFRC_CLASS_LOADERS] = {"jdk.types.ClassLoader", 3, {
        KEY("type", JFRC_CLASSES), KEY("name", JFRC_SYMBOLS), NUMBER("identity")}},
    [JFRC_CLASSES] = {"java.lang.Class", 5, {
        KEY("classLoader", JFRC_CLASS_LOADERS), KEY("name", JFRC_SYMBOLS), KEY("package", JFRC_PACKAGES),
        NUMBER("modifiers"), NUMBER("hidden")}},
    [JFRC_PACKAGES] = {"jdk.types.Package", 3, {
        KEY("name", JFRC_SYMBOLS), KEY("module", JFRC_MODULES), NUMBER("exported")}},
    [JFRC_MODULES] = {"jdk.types.Module", 4, {
        KEY("name", JFRC_SYMBOLS), KEY("version", JFRC_SYMBOLS), KEY("location", JFRC_SYMBOLS),
        KEY("classLoader", JFRC_CLASS_LOADERS)}},
    /* A native frame has only the last two, and the chunk writer looks up the others. */
    [JFRC_METHODS] = {"jdk.types.Method", 7, {
        KEY("type", JFRC_CLASSES), KEY("name", JFRC_SYMBOLS), KEY("descriptor", JFRC_SYMBOLS),
        NUMBER("modifiers"), NUMBER("hidden"), NUMBER("codeAddress"), NUMBER("codeGeneration")}},
    [JFRC_STACKS] = {"jdk.types.StackTrace", 2, {NUMBER("truncated"), FRAMES("frames")}},
    [JFRC_OLD_OBJECTS] = {"jdk.types.OldObject", 4, {
        NUMBER("address"), KEY("type", JFRC_CLASSES), TEXT("description"), KEY("referrer", JFRC_REFERENCES)}},
    [JFRC_REFERENCES] = {"jdk.types.Reference", 4, {
        KEY("array", JFRC_REFERRING_ELEMENTS), KEY("field", JFRC_REFERRING_FIELDS),
        KEY("object", JFRC_OLD_OBJECTS), NUMBER("skip")}},
    [JFRC_REFERRING_FIELDS] = {"jdk.types.OldObjectField", 2, {TEXT("name"), NUMBER("modifiers")}},
    [JFRC_REFERRING_ELEMENTS] = {"jdk.types.OldObjectArray", 2, {NUMBER("size"), NUMBER("index")}},
    [JFRC_GC_ROOTS] = {"jdk.types.OldObjectGcRoot", 3, {
        TEXT("description"), KEY("system", JFRC_ROOT_SYSTEMS), KEY("type", JFRC_ROOT_TYPES)}},
    [JFRC_ROOT_SYSTEMS] = {"jdk.types.OldObjectRootSystem", 1, {TEXT("system")}},
    [JFRC_ROOT_TYPES] = {"jdk.types.OldObjectRootType", 1, {TEXT("type")}},
    [JFRC_THREAD_STATES] = {"jdk.types.ThreadState", 1, {TEXT("name")}},
    [JFRC_GC_NAMES] = {"jdk.types.GCName", 1, {TEXT("name")}},
    [JFRC_GC_CAUSES] = {"jdk.types.GCCause", 1, {TEXT("cause")}},
    [JFRC_GC_WHENS] = {"jdk.types.GCWhen", 1, {TEXT("when")}},
    [JFRC_FLAG_ORIGINS] = {"jdk.types.FlagValueOrigin", 1, {TEXT("origin")}},
    [JFRC_OOP_MODES] = {"jdk.types.NarrowOopMode", 1, {TEXT("mode")}},
    [JFRC_SCHEMA_POOLS] = {"", 3, {NUMBER("typeId"), {.name = "held", .form = JFRC_PART_REFS}, {.name = "value", .form = JFRC_PART_BYTES}}},
    [JFRC_FRAMES] = FRAME_LAYOUT,
};

const struct jfrc_layout jfrc_frame_layout = FRAME_LAYOUT;
/* clang-format on */

const char *const jfrc_frame_type_names[JFRC_FRAME_TYPE_COUNT] = {
    [JFRC_FRAME_INTERPRETED] = "Interpreted", [JFRC_FRAME_COMPILED] = "JIT compiled",
    [JFRC_FRAME_INLINED] = "Inlined",         [JFRC_FRAME_NATIVE] = "Native",
    [JFRC_FRAME_UNKNOWN] = "Unknown",
};

void jfrc_part_read(const struct jfrc_part *part, struct jfrc_cursor *value, jfrc_ref_visitor *visit,
                    void *context)
{
    switch (part->form) {
    case JFRC_PART_NUMBER:
        jfrc_cursor_skip_varint(value);
        break;
    case JFRC_PART_TEXT:
        jfrc_cursor_skip_string(value);
        break;
    case JFRC_PART_KEY: {
        jfrc_ref ref = jfrc_ref_of(part->target, jfrc_cursor_varint(value));
        if (ref && visit)
            visit(context, ref);
        break;
    }
    case JFRC_PART_FRAMES:
        for (size_t count = jfrc_cursor_count(value); count > 0; count--)
            jfrc_value_read(&jfrc_frame_layout, value, visit, context);
        break;
    case JFRC_PART_REFS:
        for (size_t count = jfrc_cursor_count(value); count > 0; count--) {
            jfrc_ref ref = jfrc_cursor_varint(value);
            if (visit)
                visit(context, ref);
        }
        break;
    case JFRC_PART_KEYS:
        for (size_t count = jfrc_cursor_count(value); count > 0; count--) {
            jfrc_ref ref = jfrc_ref_of(part->target, jfrc_cursor_short_varint(value));
            if (visit)
                visit(context, ref);
        }
        break;
    case JFRC_PART_BYTES:
        jfrc_cursor_take(value, jfrc_cursor_count(value));
        break;
    }
}

void jfrc_value_read(const struct jfrc_layout *layout, struct jfrc_cursor *value, jfrc_ref_visitor *visit,
                     void *context)
{
    for (size_t i = 0; i < layout->part_count; i++)
        jfrc_part_read(&layout->parts[i], value, visit, context);
}

enum jfrc_pool_id jfrc_pool_of_type(const char *type_name)
{
    if (strcmp(type_name, "jdk.types.FrameType") == 0)
        return JFRC_POOL_ID_COUNT;
    size_t pool = 0;
    while (pool < JFRC_SCHEMA_POOLS && strcmp(type_name, jfrc_layouts[pool].type_name) != 0)
        pool++;
    return (enum jfrc_pool_id)pool;
}
