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

#endif
