/* Passes over encoded values, which also checks that they are whole. */
#ifndef JFRC_READER_SKIP_H
#define JFRC_READER_SKIP_H

#include "jfr/format/cursor.h"
#include "jfr/format/schema.h"

enum {
    JFRC_VALUE_MAX_DEPTH = 32,    /* of structs stored inside structs; deeper fails the cursor */
    JFRC_VALUE_MAX_WRAPPERS = 16, /* symbols and pooled strings that stand for one another */
};

/* A value of `type` that is stored in place. */
void jfrc_skip_value(struct jfrc_cursor *cursor, const struct jfrc_type *type);

/* All that `field` holds. */
void jfrc_skip_field(struct jfrc_cursor *cursor, const struct jfrc_field *field);

#endif
