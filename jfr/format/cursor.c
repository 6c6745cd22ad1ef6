#include "jfr/format/cursor.h"

enum {
    LOOK_AHEAD_BYTES = 2048,
};

static size_t count_ends(uint64_t ends)
{
    return (size_t)((ends >> 7) * 0x0101010101010101U >> 56);
}

/*
 * The bulk of a long run, in even steps so that no load waits for the one before. Stops at the start of
 * a varint, near the end of the run or before one of nine bytes. Returns how many are left.
 */
static size_t skip_words(struct jfrc_cursor *cursor, size_t count)
{
    struct jfrc_cursor ahead = *cursor;
    uint64_t before = UINT64_C(1) << 63; /* the ends in the previous word */
    /* Eight bytes lie between two ends if this word's first is at a later place than that one's last. */
    for (uint64_t ends; count > 8 && (ends = jfrc_cursor_ends(&ahead)) && (ends & -ends) <= before;
         ahead.at += 8) {
        __builtin_prefetch((const void *)((uintptr_t)ahead.at + LOOK_AHEAD_BYTES));
        count -= count_ends(ends);
        before = ends;
    }
    cursor->at = ahead.at - __builtin_clzll(before) / 8;
    return count;
}

void jfrc_cursor_skip_varints(struct jfrc_cursor *cursor, size_t count)
{
    while (count > 0 && !cursor->failed) {
        count = skip_words(cursor, count);
        uint64_t ends = jfrc_cursor_ends(cursor);
        if (!ends) {
            /* Only a ninth byte ends a varint whatever its top bit, and none is in a word with an end. */
            jfrc_cursor_skip_varint(cursor);
            count--;
            continue;
        }
        size_t found = count_ends(ends);
        if (found <= count) {
            cursor->at += 8 - __builtin_clzll(ends) / 8;
            count -= found;
            continue;
        }
        while (--count > 0)
            ends &= ends - 1;
        cursor->at += __builtin_ctzll(ends) / 8 + 1;
    }
}
