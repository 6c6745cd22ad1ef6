/* What every folder spells the same way. */
#ifndef JFRC_OS_MACROS_H
#define JFRC_OS_MACROS_H

#include <stdint.h>

#define JFRC_COUNT(array) (sizeof(array) / sizeof(array)[0])
#define JFRC_UNUSED __attribute__((unused))
#define JFRC_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For a number that turns out not to be known. */
#define JFRC_UNKNOWN INT64_MIN

#endif
