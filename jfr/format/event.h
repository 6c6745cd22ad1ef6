/*
 * The one encoder of events that are written in C: a record's size, and each kind of field. It is made of
 * the primitives that JFRC_EVENT compiles into programs. Signal-safe.
 */
#ifndef JFRC_FORMAT_EVENT_H
#define JFRC_FORMAT_EVENT_H

#include "jfr/format/bytes.h"
#include "jfrcore.h"
#include "os/macros.h"

enum jfrc_encoding {
    JFRC_ENCODE_LONG, /* keys too */
    JFRC_ENCODE_INT,
    JFRC_ENCODE_BOOLEAN,
    JFRC_ENCODE_FLOAT,
    JFRC_ENCODE_DOUBLE,
    JFRC_ENCODE_STRING,
    JFRC_ENCODE_BYTE,
};

enum {
    JFRC_SHORT_RECORD_BYTES = 127, /* its size fits in one byte */
    JFRC_LONG_RECORD_MARK = 0x80,  /* the first byte of a padded size */
};

/* Leaves room for the size of a record of at most `max_bytes`. Returns where its type goes. */
JFRC_INLINE_ uint8_t *jfrc_record_begin(uint8_t *start, size_t max_bytes)
{
    if (JFRC_UNLIKELY(max_bytes > JFRC_SHORT_RECORD_BYTES)) {
        *start = JFRC_LONG_RECORD_MARK;
        return start + JFRC_PADDED_BYTES;
    }
    *start = 1; /* an abandoned event may have left the mark, and 0 would say that none is open */
    return start + 1;
}

JFRC_INLINE_ bool jfrc_record_is_long(const uint8_t *start)
{
    return *start == JFRC_LONG_RECORD_MARK;
}

JFRC_INLINE_ void jfrc_record_end(uint8_t *start, const uint8_t *end)
{
    if (jfrc_record_is_long(start))
        jfrc_padded_put(start, (size_t)(end - start));
    else
        *start = (uint8_t)(end - start);
}

/*
 * For a string field that has just been written as UTF-8. If it is what JNI gives, Java's modified UTF-8, it
 * becomes characters. If it is neither, it becomes Latin-1, and the result is false.
 */
bool jfrc_text_settle(uint8_t *tag, uint8_t *text, size_t length);

/* What the field takes. Writing it may zero up to JFRC_VARINT_MAX_BYTES more. */
size_t jfrc_field_bytes(enum jfrc_encoding encoding, const struct jfrc_arg *value);

/* Returns the end. Text that is not UTF-8 is written as Latin-1, which loses no byte, and clears `*is_utf8`.
 */
uint8_t *jfrc_field_put(uint8_t *at, enum jfrc_encoding encoding, const struct jfrc_arg *value,
                        bool *is_utf8);

#endif
