#ifndef JFRC_API_UTF8_H
#define JFRC_API_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Signal-safe and free of the locale, which the C library's checks are not. */
bool jfrc_utf8_is_valid(const char *text, size_t length);

/* Copies the text, and returns whether it is all ASCII and so needs no such check. Signal-safe. */
static inline bool jfrc_copy_and_check_ascii(uint8_t *out, const char *text, size_t length)
{
    uint64_t seen = 0, word;
    if (length < sizeof word) {
        for (size_t at = 0; at < length; at++)
            seen |= out[at] = (uint8_t)text[at];
    }
    for (size_t done = 0; length >= sizeof word && done < length; done += sizeof word) {
        size_t at = done + sizeof word <= length ? done : length - sizeof word; /* the last two may overlap */
        memcpy(&word, text + at, sizeof word);
        memcpy(out + at, &word, sizeof word);
        seen |= word;
    }
    return (seen & UINT64_C(0x8080808080808080)) == 0;
}

#endif
