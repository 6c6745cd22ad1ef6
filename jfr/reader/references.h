/* Finds the keys in an encoded value. */
#ifndef JFRC_READER_REFERENCES_H
#define JFRC_READER_REFERENCES_H

#include "jfr/format/cursor.h"
#include "jfr/format/schema.h"

struct jfrc_reference {
    const struct jfrc_type *pool;
    uint64_t key;
    const uint8_t *at;
    const struct jfrc_type *owner;
    const struct jfrc_field *field; /* of the owner; NULL if that is itself a string */
};

typedef void jfrc_reference_fn(void *context, const struct jfrc_reference *reference);

/* Passes over a value that is known to be whole, which also bounds the depth of the recursion. */
void jfrc_references_walk(struct jfrc_cursor *cursor, const struct jfrc_type *type, jfrc_reference_fn *visit,
                          void *context);

#endif
