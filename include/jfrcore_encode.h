/*
 * Machinery of JFRC_EVENT, which jfrcore.h includes: an event's fields are encoded inline, where their
 * types are known. That builds only the JFR file format into a program, and no layout of the library's.
 * All of it is signal-safe as jfrc_event_commit() is. Programs do not call it themselves.
 */
#ifndef JFRCORE_ENCODE_H
#define JFRCORE_ENCODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "jfrcore_status.h"

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define JFRC_INLINE_ static inline __attribute__((always_inline, unused))
#define JFRC_LIKELY_(condition) __builtin_expect(!!(condition), 1)
#else
#define JFRC_INLINE_ static inline
#define JFRC_LIKELY_(condition) (condition)
#endif

struct jfrc_event_type;

/* Where the fields go. Without an event to write, `at` is NULL and `token` is a jfrc_status. */
struct jfrc_slot {
    uint8_t *at;
    uintptr_t token;
};

/*
 * Begins an event, with room for nine bytes for each field and `text_bytes` more. The stack trace starts
 * in the function that `top` returns to. The same thread must then publish it.
 */
JFRC_API struct jfrc_slot jfrc_event_reserve(struct jfrc_event_type *type, uint64_t start_ticks,
                                             size_t text_bytes, const void *top);
JFRC_API struct jfrc_slot jfrc_event_reserve_at(struct jfrc_event_type *type, uint64_t start_ticks,
                                                uint64_t end_ticks, size_t text_bytes, const void *top);
JFRC_API enum jfrc_status jfrc_event_publish(struct jfrc_slot slot);

/* For text that is not ASCII: changes its encoding, in place, unless it is UTF-8. */
JFRC_API void jfrc_event_check_text(struct jfrc_slot slot, uint8_t *tag, size_t length);

/* A varint of exactly `count` bytes, which is a constant from 2 to 8. Zeros may follow it. */
JFRC_INLINE_ uint8_t *jfrc_put_varint_(uint8_t *at, uint64_t value, unsigned count)
{
    if (count > 4)
        value += (value & 0x00fffffff0000000) * 15;
    if (count > 2)
        value += (value & (count > 4 ? 0x0fffc0000fffc000 : 0x0fffc000)) * 3;
    value += value & (count > 4 ? 0x3f803f803f803f80 : 0x3f803f80);
    value |= UINT64_C(0x8080808080808080) >> (72 - 8 * count);
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    memcpy(at, &value, sizeof value);
#else
    for (unsigned i = 0; i < count; i++)
        at[i] = (uint8_t)(value >> 8 * i);
#endif
    return at + count;
}

/*
 * Branches, and not a count of leading zeros: with the length predicted, what follows need not wait for
 * the value, and a time comes late. A value under 2^28 is padded, which the format allows.
 */
JFRC_INLINE_ uint8_t *jfrc_put_wide_(uint8_t *at, uint64_t value)
{
    if (value < UINT64_C(1) << 35)
        return jfrc_put_varint_(at, value, 5);
    if (value < UINT64_C(1) << 42)
        return jfrc_put_varint_(at, value, 6);
    if (value < UINT64_C(1) << 49)
        return jfrc_put_varint_(at, value, 7);
    uint8_t *end = jfrc_put_varint_(at, value & 0x00ffffffffffffff, 8);
    if (value >> 56) { /* the ninth byte has eight bits */
        end[-1] |= 0x80;
        *end++ = (uint8_t)(value >> 56);
    }
    return end;
}

JFRC_INLINE_ uint8_t *jfrc_put_number_(uint8_t *at, uint64_t value)
{
    if (JFRC_LIKELY_(value < 1 << 7)) {
        *at = (uint8_t)value;
        return at + 1;
    }
    if (value < 1 << 14)
        return jfrc_put_varint_(at, value, 2);
    if (value < 1 << 21)
        return jfrc_put_varint_(at, value, 3);
    return value < 1 << 28 ? jfrc_put_varint_(at, value, 4) : jfrc_put_wide_(at, value);
}

JFRC_INLINE_ uint8_t *jfrc_put_big_endian_(uint8_t *at, uint64_t bits, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        at[i] = (uint8_t)(bits >> 8 * (count - 1 - i));
    return at + count;
}

/* Copies the text, and returns whether it is all ASCII. */
JFRC_INLINE_ bool jfrc_copy_text_(uint8_t *out, const char *text, size_t length)
{
    uint64_t seen = 0, word;
    if (length < sizeof word) {
        for (size_t at = 0; at < length; at++)
            seen |= out[at] = (uint8_t)text[at];
    } else {
        size_t last = length - sizeof word; /* it may overlap the one before */
        memcpy(&seen, text + last, sizeof word);
        memcpy(out + last, &seen, sizeof word);
        for (size_t at = 0; at < last; at += sizeof word) {
            memcpy(&word, text + at, sizeof word);
            memcpy(out + at, &word, sizeof word);
            seen |= word;
        }
    }
    return (seen & UINT64_C(0x8080808080808080)) == 0;
}

/* One for each encoding. Only text has a use for `length`. */

JFRC_INLINE_ void jfrc_put_long_(struct jfrc_slot *slot, uint64_t value, size_t length)
{
    (void)length;
    slot->at = jfrc_put_number_(slot->at, value);
}

JFRC_INLINE_ void jfrc_put_float_(struct jfrc_slot *slot, float value, size_t length)
{
    uint32_t bits;
    (void)length;
    memcpy(&bits, &value, sizeof bits);
    slot->at = jfrc_put_big_endian_(slot->at, bits, sizeof bits);
}

JFRC_INLINE_ void jfrc_put_double_(struct jfrc_slot *slot, double value, size_t length)
{
    uint64_t bits;
    (void)length;
    memcpy(&bits, &value, sizeof bits);
    slot->at = jfrc_put_big_endian_(slot->at, bits, sizeof bits);
}

JFRC_INLINE_ void jfrc_put_text_(struct jfrc_slot *slot, const char *text, size_t length)
{
    uint8_t *tag = slot->at++;
    *tag = !text ? 0 : length == 0 ? 1 : 3; /* null, empty or UTF-8 */
    if (!text || length == 0)
        return;
    slot->at = jfrc_put_number_(slot->at, length);
    bool is_ascii = jfrc_copy_text_(slot->at, text, length);
    slot->at += length;
    if (!JFRC_LIKELY_(is_ascii))
        jfrc_event_check_text(*slot, tag, length);
}

#ifdef __cplusplus
}
#endif

#endif
