/* Fields as users name them, and their values as one number or one line of text. */
#ifndef JFRC_CLI_FIELDS_H
#define JFRC_CLI_FIELDS_H

#include <jfrcore_reader.h>

#include "select/doubt.h"
#include "select/literals.h"

/* A path is the names of nested fields, each ended by a NUL, and then an empty name. To be freed. */
char *path_compile(const char *dotted);

static inline const char *path_rest(const char *path)
{
    return path + strlen(path) + 1;
}

/* The field at the end of the path, or NULL and a note in `doubt`, which may be NULL. */
const struct jfrc_field *path_field(const struct jfrc_type *type, const char *path, struct doubt *doubt);

/* Of an array on the way, it takes the first element. */
struct jfrc_value path_value(struct jfrc_value value, const char *path);

/* "TYPE.FIELD". Both parts may have dots, so only a type can tell where the first ends. */
struct reference {
    char *text;
    char *path;
    struct doubt doubt;
};

void reference_set(struct reference *reference, const char *text);
void reference_free(struct reference *reference);

/* The path of FIELD, which is empty if there is only a TYPE; or NULL if it is not about this type. */
const char *reference_path(const struct reference *reference, const struct jfrc_type *type,
                           struct doubt *doubt);

/* By the full or the simple name. */
bool type_matches(const char *glob, const struct jfrc_type *type);

const struct jfrc_field *field_named(const struct jfrc_type *type, const char *name);
bool field_is_number(const struct jfrc_field *field);
enum dimension field_dimension(const struct jfrc_field *field);

/* Times are in nanoseconds. False for what is no number, or is marked as not recorded. */
bool value_number(struct jfrc_value value, long double *number);

/* A class, method or thread gives its name, and a stack trace its top method. False for what is absent. */
bool put_value_text(struct buffer *out, struct jfrc_value value);

bool thread_is_virtual(struct jfrc_value thread);

#endif
