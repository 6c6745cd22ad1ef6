/* The one bounded way to read encoded bytes. */
#ifndef JFRC_FORMAT_CURSOR_H
#define JFRC_FORMAT_CURSOR_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "jfr/format/bytes.h"

/*
 * Failure is sticky: it moves `at` to `end`, so every later read gives 0 and a caller checks once,
 * after the last read. A loop whose count came from the input must also stop on `failed`.
 */
struct jfrc_cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static inline struct jfrc_cursor jfrc_cursor_over(const void *data, size_t size)
{
    return (struct jfrc_cursor){.at = data, .end = size ? (const uint8_t *)data + size : data};
}

static inline size_t jfrc_cursor_left(const struct jfrc_cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void jfrc_cursor_fail(struct jfrc_cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

static inline uint8_t jfrc_cursor_byte(struct jfrc_cursor *cursor)
{
    if (__builtin_expect(cursor->at < cursor->end, 1))
        return *cursor->at++;
    cursor->failed = true;
    return 0;
}

static inline uint64_t jfrc_cursor_varint(struct jfrc_cursor *cursor)
{
    const uint8_t *at = cursor->at;
    uint64_t value = 0;
    for (unsigned shift = 0; __builtin_expect(at < cursor->end, 1); shift += 7) {
        uint64_t byte = *at++;
        if (byte < 0x80 || shift == 56) {
            cursor->at = at;
            return value | byte << shift;
        }
        value |= (byte & 0x7f) << shift;
    }
    jfrc_cursor_fail(cursor);
    return 0;
}

/* jfrc_cursor_varint(), faster where most varints have one or two bytes. */
static inline uint64_t jfrc_cursor_short_varint(struct jfrc_cursor *cursor)
{
    const uint8_t *at = cursor->at;
    if (jfrc_cursor_left(cursor) >= 2 && at[0] < 0x80) {
        cursor->at++;
        return at[0];
    }
    if (jfrc_cursor_left(cursor) >= 2 && at[1] < 0x80) {
        cursor->at += 2;
        return (at[0] & 0x7fU) | (unsigned)at[1] << 7;
    }
    return jfrc_cursor_varint(cursor);
}

/* The top bit of each of the next eight bytes that ends a varint; 0 if fewer bytes are left. */
static inline uint64_t jfrc_cursor_ends(const struct jfrc_cursor *cursor)
{
    uint64_t word;
    if (jfrc_cursor_left(cursor) < sizeof word)
        return 0;
    memcpy(&word, cursor->at, sizeof word);
    return ~le64toh(word) & 0x8080808080808080U;
}

/* jfrc_cursor_varint() without a branch for each byte: faster where varints are long or of mixed lengths. */
static inline uint64_t jfrc_cursor_long_varint(struct jfrc_cursor *cursor)
{
    uint64_t ends = jfrc_cursor_ends(cursor);
    if (__builtin_expect(!ends, 0))
        return jfrc_cursor_varint(cursor);
    uint64_t bits;
    memcpy(&bits, cursor->at, sizeof bits);
    cursor->at += (unsigned)__builtin_ctzll(ends) / 8 + 1;
    bits = le64toh(bits) & (ends ^ (ends - 1));
    bits = (bits & 0x007f007f007f007fU) | (bits & 0x7f007f007f007f00U) >> 1;
    bits = (bits & 0x00003fff00003fffU) | (bits & 0x3fff00003fff0000U) >> 2;
    return (uint32_t)bits | bits >> 32 << 28;
}

static inline void jfrc_cursor_skip_varint(struct jfrc_cursor *cursor)
{
    (void)jfrc_cursor_long_varint(cursor);
}

/* The next `count` bytes, or NULL if there are fewer. */
static inline const uint8_t *jfrc_cursor_take(struct jfrc_cursor *cursor, size_t count)
{
    if (cursor->failed || count > jfrc_cursor_left(cursor)) {
        jfrc_cursor_fail(cursor);
        return NULL;
    }
    cursor->at += count;
    return cursor->at - count;
}

/* A number of things that take at least a byte each. Fails, giving 0, if they cannot all fit. */
static inline size_t jfrc_cursor_count(struct jfrc_cursor *cursor)
{
    uint64_t count = jfrc_cursor_varint(cursor);
    if (count <= jfrc_cursor_left(cursor))
        return (size_t)count;
    jfrc_cursor_fail(cursor);
    return 0;
}

/* Skips `count` varints; a word at a time. */
void jfrc_cursor_skip_varints(struct jfrc_cursor *cursor, size_t count);

/* Skips a string of any encoding. Returns its key if it is a reference to the string pool, else 0. */
static inline uint64_t jfrc_cursor_skip_string(struct jfrc_cursor *cursor)
{
    switch (jfrc_cursor_byte(cursor)) {
    case JFRC_STRING_NULL:
    case JFRC_STRING_EMPTY:
        break;
    case JFRC_STRING_POOLED:
        return jfrc_cursor_varint(cursor);
    case JFRC_STRING_UTF8:
    case JFRC_STRING_LATIN1:
        jfrc_cursor_take(cursor, jfrc_cursor_count(cursor));
        break;
    case JFRC_STRING_UTF16:
        jfrc_cursor_skip_varints(cursor, jfrc_cursor_count(cursor));
        break;
    default:
        jfrc_cursor_fail(cursor);
    }
    return 0;
}

#endif
