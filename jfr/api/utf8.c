#include "jfr/api/utf8.h"

#include <stdint.h>

/* The length of the sequence at `at`, or 0 if it is cut short, overlong, a surrogate or out of range. */
static size_t sequence_bytes(const uint8_t *at, size_t left)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (at[0] < 0x80)
        return 1;
    size_t count = at[0] < 0xc0 ? 0 : at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : at[0] < 0xf8 ? 4 : 0;
    if (count == 0 || count > left)
        return 0;
    uint32_t code_point = at[0] & (0x7fU >> count);
    for (size_t i = 1; i < count; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code_point = code_point << 6 | (at[i] & 0x3fU);
    }
    bool is_surrogate = code_point >= 0xd800 && code_point < 0xe000;
    return code_point >= least[count] && code_point <= 0x10ffff && !is_surrogate ? count : 0;
}

bool jfrc_utf8_is_valid(const char *text, size_t length)
{
    for (size_t at = 0, step; at < length; at += step) {
        step = sequence_bytes((const uint8_t *)text + at, length - at);
        if (step == 0)
            return false;
    }
    return true;
}
