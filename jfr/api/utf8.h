#ifndef JFRC_API_UTF8_H
#define JFRC_API_UTF8_H

#include <stdbool.h>
#include <stddef.h>

/* Signal-safe and free of the locale, which the C library's checks are not. */
bool jfrc_utf8_is_valid(const char *text, size_t length);

#endif
