/* Turns the format's three character encodings into UTF-8. */
#ifndef JFRC_FORMAT_TEXT_H
#define JFRC_FORMAT_TEXT_H

#include "jfr/format/bytes.h"
#include "jfr/format/cursor.h"

/*
 * Reads what follows `tag` in an encoded string and gives its text, which is not NUL-terminated. The
 * result borrows the cursor's bytes where they need no change, and else `scratch`, which is cleared.
 *
 * The text is what Java would read: malformed UTF-8 becomes U+FFFD, and half a surrogate pair is kept,
 * as three bytes. Returns NULL for the null string, if the cursor fails (as it does for a pool
 * reference), and if `scratch` fails.
 */
const char *jfrc_text_decode(struct jfrc_cursor *cursor, uint8_t tag, struct jfrc_bytes *scratch,
                             size_t *length);

static inline bool jfrc_text_is_ascii(const uint8_t *bytes, size_t count)
{
    uint64_t seen = 0;
    uint64_t word;
    if (count < sizeof word) {
        for (size_t i = 0; i < count; i++)
            seen |= bytes[i];
        return seen < 0x80;
    }
    memcpy(&seen, bytes + count - sizeof seen, sizeof seen);
    for (size_t i = 0; i + sizeof word < count; i += sizeof word) {
        memcpy(&word, bytes + i, sizeof word);
        seen |= word;
    }
    return !(seen & 0x8080808080808080U);
}

#endif
