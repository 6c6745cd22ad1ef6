/* Values that are neither structs nor arrays. */
#ifndef JFRC_CLI_SCALARS_H
#define JFRC_CLI_SCALARS_H

#include "render/printer.h"
#include "support/escape.h"

/* For programs: all digits, times in ISO 8601, and no quotes. */
void put_scalar(struct printer *printer, const struct jfrc_value *value, enum escaping escaping);

/* For people: with the unit that the field's annotations give. */
void put_readable_scalar(struct printer *printer, const struct jfrc_value *value);

#endif
