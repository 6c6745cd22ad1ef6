/* A piece of a trace line. It allocates nothing, and is always UTF-8 without control characters. */
#ifndef JFRC_TRACE_TEXT_H
#define JFRC_TRACE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

enum {
    JFRC_TRACE_TEXT_BYTES = 2048,
    JFRC_TRACE_NAME_BYTES = 256, /* what is shown of one string or name */
};

struct jfrc_trace_text {
    size_t length;
    bool is_full; /* it ends in "...", and takes no more */
    char data[JFRC_TRACE_TEXT_BYTES];
};

void jfrc_trace_text_clear(struct jfrc_trace_text *text);

/* For what is known to be harmless. */
__attribute__((format(printf, 2, 3))) void jfrc_trace_put(struct jfrc_trace_text *text, const char *format,
                                                          ...);

/* For any bytes, which are taken as modified UTF-8 if they can be. */
void jfrc_trace_put_escaped(struct jfrc_trace_text *text, const char *foreign);
void jfrc_trace_put_quoted(struct jfrc_trace_text *text, const char *foreign);

/* Copies it to `out`, or else its start, "..." and its last byte, which must be ASCII. */
void jfrc_trace_text_abridge(const struct jfrc_trace_text *text, char *out, size_t size);

#endif
