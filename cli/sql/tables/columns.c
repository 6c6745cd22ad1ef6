#include "sql/tables/columns.h"

#include <ctype.h>
#include <stdlib.h>

#include "support/escape.h"
#include "support/filter.h"
#include "support/tally.h"

static bool is_named(const struct jfrc_type *type, const char *name)
{
    return strcmp(jfrc_type_name(type), name) == 0;
}

static bool is_data_amount(const struct jfrc_field *field)
{
    const struct jfrc_annotation *annotation;
    for (size_t i = 0; (annotation = jfrc_field_annotation(field, i)); i++) {
        if (is_named(jfrc_annotation_type(annotation), "jdk.jfr.DataAmount"))
            return true;
    }
    return false;
}

const struct jfrc_field *frames_of(const struct jfrc_type *type)
{
    const struct jfrc_field *field;
    for (size_t i = 0; (field = jfrc_type_field(type, i)); i++) {
        if (strcmp(jfrc_field_name(field), "frames") == 0 && jfrc_field_flags(field) & JFRC_FIELD_IS_ARRAY)
            break;
    }
    return field;
}

static enum shape shape_of_struct(const struct jfrc_type *type)
{
    const char *name = jfrc_type_name(type);
    const char *ending = strstr(name, "jdk.types."); /* format 1.0 has com.oracle.jfr.types */
    bool is_the_jdks = ending == name || strncmp(name, "com.oracle.", strlen("com.oracle.")) == 0;
    if (is_named(type, "java.lang.Class") || (is_the_jdks && strcmp(simple_name(name), "Method") == 0))
        return SHAPE_TEXT;
    return is_the_jdks && strcmp(simple_name(name), "StackTrace") == 0 && frames_of(type) ? SHAPE_STACK
                                                                                          : SHAPE_STRUCT;
}

enum shape shape_of(const struct jfrc_field *field, bool is_element)
{
    unsigned flags = jfrc_field_flags(field);
    if (flags & JFRC_FIELD_IS_ARRAY && !is_element)
        return SHAPE_LIST;
    enum jfrc_kind kind = jfrc_type_kind(jfrc_field_type(field));
    switch (kind) {
    case JFRC_KIND_BOOLEAN:
        return SHAPE_BOOLEAN;
    case JFRC_KIND_CHAR:
    case JFRC_KIND_STRING:
        return SHAPE_TEXT;
    case JFRC_KIND_FLOAT:
        return SHAPE_FLOAT;
    case JFRC_KIND_DOUBLE:
        return SHAPE_DOUBLE;
    case JFRC_KIND_STRUCT:
        return shape_of_struct(jfrc_field_type(field));
    default:
        break;
    }
    if (flags & (JFRC_FIELD_IS_TIMESPAN | JFRC_FIELD_IS_TIMESTAMP))
        return flags & JFRC_FIELD_IS_TIMESPAN ? SHAPE_SPAN : SHAPE_INSTANT;
    if (is_data_amount(field))
        return SHAPE_BYTES;
    return kind == JFRC_KIND_LONG && flags & JFRC_FIELD_IS_UNSIGNED ? SHAPE_UNSIGNED : SHAPE_INTEGER;
}

enum shape join_shapes(enum shape a, enum shape b)
{
    enum shape low = a < b ? a : b;
    enum shape high = a < b ? b : a;
    if (a == b)
        return a;
    if (low < SHAPE_INTEGER || high > SHAPE_DOUBLE)
        return SHAPE_NONE;
    return high >= SHAPE_FLOAT ? SHAPE_DOUBLE : high >= SHAPE_UNSIGNED ? SHAPE_WIDE : SHAPE_BYTES;
}

bool column_accepts(const struct column *column, const struct jfrc_field *field, bool is_element)
{
    enum shape shape = shape_of(field, is_element);
    if (join_shapes(column->stored, shape) == SHAPE_NONE)
        return false;
    return shape != SHAPE_LIST || column->member_count == 0 || column_accepts(column->members, field, true);
}

struct column *add_member(struct column *parent, const char *field, enum shape shape)
{
    size_t count = parent->member_count++;
    if ((count & (count - 1)) == 0)
        parent->members = allocated(reallocarray(parent->members, count ? 2 * count : 1, sizeof *parent));
    parent->members[count] =
        (struct column){.field = allocated(strdup(field)), .shape = shape, .stored = shape};
    return &parent->members[count];
}

void free_column(struct column *column)
{
    for (size_t i = 0; i < column->member_count; i++)
        free_column(&column->members[i]);
    free(column->members);
    free(column->name);
    free(column->field);
}

static void copy_members(struct column *to, const struct column *from)
{
    for (size_t i = 0; i < from->member_count; i++)
        copy_members(add_member(to, from->members[i].field, from->members[i].shape), &from->members[i]);
}

/* SQL has no struct without members. */
static void drop_empty_members(struct column *column)
{
    size_t kept = 0;
    for (size_t i = 0; i < column->member_count; i++) {
        struct column *member = &column->members[i];
        drop_empty_members(member);
        if (member->shape >= SHAPE_STRUCT && member->member_count == 0)
            free_column(member);
        else
            column->members[kept++] = *member;
    }
    column->member_count = kept;
}

struct column *add_derived(struct column *row, const char *name, const char *field, enum origin origin,
                           enum shape shape)
{
    struct column *column = add_member(row, field, shape);
    column->name = allocated(strdup(name));
    column->origin = origin;
    return column;
}

/* INTERVAL has only microseconds, and Parquet's readers have neither it nor timestamps in nanoseconds. */
static void add_exact_times(struct column *parent, bool is_for_export)
{
    for (size_t i = 0, count = parent->member_count; i < count; i++) {
        struct column *member = &parent->members[i];
        enum shape shape = member->shape;
        add_exact_times(member, is_for_export);
        if (is_for_export && (shape == SHAPE_SPAN || shape == SHAPE_INSTANT))
            member->shape = shape == SHAPE_SPAN ? SHAPE_NANOS : SHAPE_INSTANT_MICROS;
        if (parent->shape == SHAPE_STRUCT &&
            (member->shape == SHAPE_SPAN || member->shape == SHAPE_INSTANT_MICROS))
            add_member(parent, member->field, shape)->shape = SHAPE_NANOS;
    }
}

static bool claim_name(struct tally *taken, struct buffer *name)
{
    struct buffer folded = {0};
    for (size_t i = 0; i < name->size; i++)
        put_char(&folded, (char)tolower((unsigned char)name->data[i]));
    bool is_free = tally_get_text(taken, buffer_text(&folded))->counts[0]++ == 0;
    buffer_free(&folded);
    return is_free;
}

/* The derived columns have their names in every table, so a field called "host" becomes "eventHost". */
static void name_members(struct column *parent)
{
    struct tally derived = {0};
    struct tally taken = {0};
    struct buffer name = {0};
    for (size_t i = 0; i < parent->member_count; i++) {
        if (!parent->members[i].name)
            continue;
        name.size = 0;
        put(&name, parent->members[i].name);
        claim_name(&taken, &name);
        tally_get_text(&derived, parent->members[i].name);
    }
    for (size_t i = 0; i < parent->member_count; i++) {
        struct column *member = &parent->members[i];
        name_members(member);
        if (member->name)
            continue;
        name.size = 0;
        if (tally_find(&derived, member->field, strlen(member->field)))
            put_format(&name, "event%c%s", toupper((unsigned char)member->field[0]), member->field + 1);
        else
            put_name(&name, member->field[0] ? member->field : "_");
        put(&name, member->shape == SHAPE_NANOS ? "_ns" : "");
        for (size_t stem = name.size, number = 2; !claim_name(&taken, &name); number++) {
            name.size = stem;
            put_format(&name, "_%zu", number);
        }
        member->name = allocated(strdup(buffer_text(&name)));
    }
    buffer_free(&name);
    tally_free(&taken);
    tally_free(&derived);
}

void finish_row(struct column *row, bool is_for_export)
{
    drop_empty_members(row);
    for (size_t i = 0, count = row->member_count; i < count; i++) {
        if (row->members[i].shape != SHAPE_STACK || strcmp(row->members[i].field, "stackTrace") != 0)
            continue;
        struct column *frame = row->members[i].members;
        struct column *top = add_derived(row, "topFrame", "stackTrace", FROM_TOP_FRAME, SHAPE_STRUCT);
        top->stored = SHAPE_STACK;
        copy_members(top, frame);
        for (struct column **to = (struct column *[]){frame, top, NULL}; *to; to++)
            add_derived(*to, "bootClass", "method", FROM_LOADER, SHAPE_BOOLEAN)->stored = SHAPE_TEXT;
        add_derived(row, "stackTruncated", "stackTrace", FROM_TRUNCATED, SHAPE_BOOLEAN)->stored = SHAPE_STACK;
    }
    add_exact_times(row, is_for_export);
    add_derived(row, "file", "", FROM_FILE, SHAPE_TEXT);
    add_derived(row, "host", "", FROM_HOST, SHAPE_TEXT);
    add_derived(row, "pid", "", FROM_PID, SHAPE_INTEGER);
    if (!is_for_export) /* its numbers mean nothing to another run */
        add_derived(row, "process", "", FROM_PROCESS, SHAPE_INTEGER);
    name_members(row);
}
