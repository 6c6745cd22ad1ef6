/* Masks secrets in the events of another recorder. */
#ifndef JFRC_IMPORT_MASKING_H
#define JFRC_IMPORT_MASKING_H

#include "jfr/format/bytes.h"
#include "jfr/format/schema.h"

/* `fields` are those of one whole event, with no pooled string. Changes them if the type may have secrets. */
void jfrc_mask_fields(const struct jfrc_type *type, struct jfrc_bytes *fields);

#endif
