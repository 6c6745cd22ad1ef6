/* Masks secrets in events that are already written. */
#ifndef JFRC_ARCHIVE_SCRUB_H
#define JFRC_ARCHIVE_SCRUB_H

#include "jfr/format/bytes.h"
#include "jfrcore_reader.h"

/* Appends the event's fields, masked. False, with nothing appended, if its type holds no secrets. */
bool jfrc_scrub_put_fields(struct jfrc_bytes *out, struct jfrc_value event, jfrc_mask_fn *mask);

/* NULL if the type holds no secrets. Else the name of the field that is the key to its values, or "". */
const char *jfrc_scrub_key_field(const struct jfrc_type *type);

/* The key by which one of its fields is masked. It is "" for a field in which secrets can only be sought. */
const char *jfrc_scrub_key_of_field(const struct jfrc_type *type, const char *key,
                                    const struct jfrc_field *field);

#endif
