/*
 * Finds the constants that encoded events refer to.
 *
 * This is why every chunk stands alone: it gets the constants of the events that were really copied
 * into it, whenever their keys were looked up. Writers need not know that chunks exist.
 */
#ifndef JFRC_RECORDER_SCAN_H
#define JFRC_RECORDER_SCAN_H

#include "jfr/constants/value.h"
#include "jfr/format/schema.h"

struct jfrc_scanner;

struct jfrc_scan_result {
    size_t whole_bytes;    /* where the last whole record ends */
    bool has_unknown_type; /* scan again once the schema is newer */
};

/* NULL on failure. */
struct jfrc_scanner *jfrc_scanner_create(jfrc_ref_visitor *visit, void *context);
void jfrc_scanner_destroy(struct jfrc_scanner *scanner);

/* Borrows `schema`, which may be NULL, until the next call. Without `pools_strings`, all text is inline. */
void jfrc_scanner_set_schema(struct jfrc_scanner *scanner, const struct jfrc_schema *schema,
                             bool pools_strings);

/* A ref is visited at least once, and mostly just once, between two calls of this. */
void jfrc_scanner_forget(struct jfrc_scanner *scanner);

struct jfrc_scan_result jfrc_scan(struct jfrc_scanner *scanner, const uint8_t *records, size_t size);

/* For whole events that all refer to the same constants. */
struct jfrc_scan_result jfrc_scan_uniform(struct jfrc_scanner *scanner, const uint8_t *events, size_t size);

#endif
