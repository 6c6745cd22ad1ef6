/* Declares the types of format 0.9 in the metadata of format 2.0. */
#ifndef JFRC_READER_LEGACY_DESCRIPTOR_H
#define JFRC_READER_LEGACY_DESCRIPTOR_H

#include "jfr/reader/legacy_types.h"

/* The field of a Java thread that holds its group, or NULL. Only then has the new type of threads a group. */
const struct jfrc_legacy_field *jfrc_legacy_group_field(const struct jfrc_legacy_types *types);

/* Fails with JFRC_ERROR_LIMIT or _MEMORY. */
enum jfrc_status jfrc_legacy_descriptor_put(struct jfrc_bytes *out, const struct jfrc_legacy_types *types);

#endif
