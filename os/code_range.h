#ifndef JFRC_OS_CODE_RANGE_H
#define JFRC_OS_CODE_RANGE_H

#include <stdbool.h>
#include <stdint.h>

/* A runtime's machine code. From the first native frame in it, its own frames take the place of the rest. */
struct jfrc_code_range {
    uintptr_t start, bytes;
};

static inline bool jfrc_code_range_has(struct jfrc_code_range range, uintptr_t address)
{
    return address - range.start < range.bytes;
}

#endif
