/* What the types and fields of format 0.9 are called since JDK 11. */
#ifndef JFRC_READER_LEGACY_NAMES_H
#define JFRC_READER_LEGACY_NAMES_H

/* NULL if it has no counterpart. */
const char *jfrc_legacy_type_name(const char *old_name);

/* `type_name` is the new one. */
const char *jfrc_legacy_field_name(const char *type_name, const char *old_name);

#endif
