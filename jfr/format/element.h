/* The tree of named elements and text attributes that a metadata descriptor encodes. */
#ifndef JFRC_FORMAT_ELEMENT_H
#define JFRC_FORMAT_ELEMENT_H

#include <stddef.h>
#include <stdint.h>

#include "jfr/format/arena.h"
#include "jfrcore_status.h"

enum {
    JFRC_DESCRIPTOR_MAX_BYTES = 32 << 20,
    JFRC_DESCRIPTOR_MAX_ITEMS = 1 << 22, /* strings, elements and attributes together */
    JFRC_ELEMENT_MAX_DEPTH = 16,
};

struct jfrc_attribute {
    const char *name;
    const char *value;
};

struct jfrc_element {
    const char *name;
    const struct jfrc_attribute *attributes;
    const struct jfrc_element *children;
    uint32_t attribute_count;
    uint32_t child_count;
};

/* The tree and its strings live in `arena`. Fails with JFRC_ERROR_FORMAT, _LIMIT or _MEMORY. */
enum jfrc_status jfrc_element_parse(const uint8_t *descriptor, size_t size, struct jfrc_arena *arena,
                                    struct jfrc_element *root);

/* The value of the attribute `name`, or NULL. */
const char *jfrc_element_attribute(const struct jfrc_element *element, const char *name);

/* The first child called `name`, or NULL. */
const struct jfrc_element *jfrc_element_child(const struct jfrc_element *element, const char *name);

#endif
