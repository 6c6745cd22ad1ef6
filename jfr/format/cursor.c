#include "jfr/format/cursor.h"

#include <string.h>

void jfrc_cursor_skip_varints(struct jfrc_cursor *cursor, size_t count)
{
    while (count > 0 && !cursor->failed) {
        uint64_t word;
        if (count >= sizeof word && jfrc_cursor_left(cursor) >= sizeof word) {
            memcpy(&word, cursor->at, sizeof word);
            if (!(word & 0x8080808080808080U)) {
                cursor->at += sizeof word;
                count -= sizeof word;
                continue;
            }
        }
        jfrc_cursor_skip_varint(cursor);
        count--;
    }
}
