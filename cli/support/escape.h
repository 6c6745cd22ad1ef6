/* Writes text from a recording so that it stays text where it goes. */
#ifndef JFRC_CLI_ESCAPE_H
#define JFRC_CLI_ESCAPE_H

#include "support/buffer.h"

enum escaping {
    ESCAPE_LINE = 1,   /* for a terminal: control characters become \uXXXX */
    ESCAPE_LINES = 2,  /* the same, but line feeds and tabs stay */
    ESCAPE_JSON = 4,   /* the inside of a JSON string, in ASCII */
    ESCAPE_SCRIPT = 8, /* the same, and safe in an HTML script element */
    ESCAPE_XML = 16,   /* content or an attribute's value, in ASCII */
};

void put_escaped(struct buffer *out, enum escaping escaping, const char *text, size_t length);

static inline void put_name(struct buffer *out, const char *name)
{
    put_escaped(out, ESCAPE_LINE, name, strlen(name));
}

/* With its quotes; null for NULL. */
void put_json_text(struct buffer *out, const char *text);

/* A Java char, which may be half a surrogate pair. */
void put_utf16_unit(struct buffer *out, enum escaping escaping, uint16_t unit);

#endif
