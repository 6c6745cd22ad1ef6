/* A growing byte array, with the encodings of the JFR file format. */
#ifndef JFRC_FORMAT_BYTES_H
#define JFRC_FORMAT_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    JFRC_VARINT_MAX_BYTES = 9,
    JFRC_PADDED_BYTES = 4, /* a record's size field, padded so that it can be filled in last */
    JFRC_RECORD_MAX_BYTES = (1 << 28) - 1,
};

/* The first byte of an encoded string. */
enum jfrc_string_tag {
    JFRC_STRING_NULL = 0,
    JFRC_STRING_EMPTY = 1,
    JFRC_STRING_POOLED = 2,
    JFRC_STRING_UTF8 = 3,
    JFRC_STRING_UTF16 = 4,
    JFRC_STRING_LATIN1 = 5,
};

/*
 * Starts zeroed. A failed allocation sets `failed` and makes later appends do nothing, so a caller
 * checks once, after the last append.
 */
struct jfrc_bytes {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

/* Writes at most JFRC_VARINT_MAX_BYTES and returns the end. Signal-safe. */
static inline uint8_t *jfrc_varint_put(uint8_t *out, uint64_t value)
{
    for (int i = 1; i < JFRC_VARINT_MAX_BYTES && value >= 0x80; i++) {
        *out++ = (uint8_t)(value | 0x80);
        value >>= 7;
    }
    *out++ = (uint8_t)value;
    return out;
}

/* Writes exactly JFRC_PADDED_BYTES; `value` is at most JFRC_RECORD_MAX_BYTES. Signal-safe. */
static inline void jfrc_padded_put(uint8_t *out, size_t value)
{
    out[0] = (uint8_t)(value | 0x80);
    out[1] = (uint8_t)(value >> 7 | 0x80);
    out[2] = (uint8_t)(value >> 14 | 0x80);
    out[3] = (uint8_t)(value >> 21 & 0x7f);
}

/* Frees the memory and leaves `bytes` zeroed. */
void jfrc_bytes_free(struct jfrc_bytes *bytes);

/* Empties `bytes` and forgets a failure, but keeps the memory. */
void jfrc_bytes_clear(struct jfrc_bytes *bytes);

/* Appends `count` unset bytes and returns them (valid until the next append), or NULL on failure. */
uint8_t *jfrc_bytes_extend(struct jfrc_bytes *bytes, size_t count);

void jfrc_bytes_put(struct jfrc_bytes *bytes, const void *data, size_t count);
void jfrc_bytes_put_byte(struct jfrc_bytes *bytes, uint8_t value);
void jfrc_bytes_put_varint(struct jfrc_bytes *bytes, uint64_t value);

/* The low `width` bytes of `value`, most significant first. */
void jfrc_bytes_put_big_endian(struct jfrc_bytes *bytes, uint64_t value, size_t width);

/* A string with its tag. NULL `text` or `units` gives the null string. */
void jfrc_bytes_put_utf8(struct jfrc_bytes *bytes, const char *text, size_t length);
void jfrc_bytes_put_utf16(struct jfrc_bytes *bytes, const uint16_t *units, size_t count);

#endif
