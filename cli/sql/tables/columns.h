/* What a field becomes in a table, and the columns that are added to the fields. */
#ifndef JFRC_CLI_SQL_COLUMNS_H
#define JFRC_CLI_SQL_COLUMNS_H

#include <jfrcore_reader.h>

enum shape {
    SHAPE_NONE,
    SHAPE_BOOLEAN,
    SHAPE_INTEGER,
    SHAPE_BYTES, /* an integer that may be missing, and is signed so that it can be subtracted */
    SHAPE_UNSIGNED,
    SHAPE_WIDE, /* signed in one chunk and unsigned in another */
    SHAPE_FLOAT,
    SHAPE_DOUBLE,
    SHAPE_TEXT, /* a string, a char, or the name of a class or a method */
    SHAPE_INSTANT,
    SHAPE_INSTANT_MICROS,
    SHAPE_SPAN,
    SHAPE_NANOS, /* an instant or a span, as a number */
    SHAPE_STRUCT,
    SHAPE_LIST,
    SHAPE_STACK,
};

enum origin {
    FROM_FIELD,
    FROM_TOP_FRAME,
    FROM_TRUNCATED,
    FROM_LOADER, /* whether the method in the field is the bootstrap loader's */
    FROM_TYPE_NAME,
    FROM_TYPE_ID, /* the name of the type whose id is in the field */
    FROM_FILE,
    FROM_HOST,
    FROM_PID,
    FROM_PROCESS,
};

/* A column, a member of a struct, or the elements of a list. */
struct column {
    char *name;  /* unique among its siblings, whatever the case */
    char *field; /* as the recording has it */
    enum origin origin;
    enum shape shape;
    enum shape stored; /* what the field holds, where `shape` is another view of it */
    struct column *members;
    size_t member_count;
};

enum shape shape_of(const struct jfrc_field *field, bool is_element);

/* The shape that holds both, or SHAPE_NONE. */
enum shape join_shapes(enum shape a, enum shape b);

/* The array in a stack trace's type, or NULL. */
const struct jfrc_field *frames_of(const struct jfrc_type *type);

/* Whether the values of `field`, or its elements, belong in `column`. */
bool column_accepts(const struct column *column, const struct jfrc_field *field, bool is_element);

/* These may move the parent's other members. A derived column has a name of its own. */
struct column *add_member(struct column *parent, const char *field, enum shape shape);
struct column *add_derived(struct column *row, const char *name, const char *field, enum origin origin,
                           enum shape shape);

/* Adds the derived columns that every table has, and names all. */
void finish_row(struct column *row, bool is_for_export);
void free_column(struct column *column);

#endif
