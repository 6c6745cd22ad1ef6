/* Turns another recorder's values into ours, by the schema: keys into keys of our store, and ticks into our
 * ticks. */
#ifndef JFRC_IMPORT_TRANSLATE_H
#define JFRC_IMPORT_TRANSLATE_H

#include "jfr/format/schema.h"
#include "jfr/import/foreign_pools.h"
#include "jfr/import/tick_map.h"

struct jfrc_translator {
    struct jfrc_constants *constants;
    const struct jfrc_schema *schema;
    const struct jfrc_tick_map *ticks;
    struct jfrc_foreign_pools current, previous; /* chunk */

    /* Set by the caller, for each event or constant. */
    bool is_last_try; /* a key that the chunk lacks is sought in the one before, and is else null */
    bool lacks_key;   /* starts false */
    const struct jfrc_type *lacking_type; /* of the last such key */

    double span_rate; /* our ticks for one of theirs, during the event */
    unsigned depth;
    jfrc_ref unloaded_method; /* held from its first use on */
};

/* Appends the fields of one event, which follow its type id. Malformed input fails `in`. */
void jfrc_translate_event(struct jfrc_translator *translator, const struct jfrc_type *type,
                          struct jfrc_cursor *in, struct jfrc_bytes *out);

/* The constant is held until the chunk after its own has ended. 0 for null. */
jfrc_ref jfrc_translate_key(struct jfrc_translator *translator, const struct jfrc_type *type, uint64_t key);

#endif
