/* Any other processor: nothing is unwound. See os/x86_64/frames.h for the meanings. */
#ifndef JFRC_OS_GENERIC_FRAMES_H
#define JFRC_OS_GENERIC_FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#include "os/macros.h"

#define JFRC_CPU_UNWINDS false

enum {
    JFRC_REGISTER_FP,
    JFRC_REGISTER_RETURN,
    JFRC_REGISTER_SP,
    JFRC_REGISTER_COUNT,
    JFRC_CALL_PUSHES = false,
    JFRC_CALL_MAX_BYTES = 1,
};

static inline uintptr_t jfrc_cpu_read_context(const ucontext_t *context JFRC_UNUSED,
                                              uintptr_t *registers JFRC_UNUSED)
{
    return 0;
}

static inline uintptr_t jfrc_cpu_plain_address(uintptr_t address)
{
    return address;
}

static inline bool jfrc_cpu_was_in_system_call(const ucontext_t *context JFRC_UNUSED)
{
    return false;
}

static inline bool jfrc_cpu_ends_with_call(const uint8_t *code JFRC_UNUSED, uintptr_t address JFRC_UNUSED,
                                           uintptr_t *callee JFRC_UNUSED)
{
    return false;
}

static inline size_t jfrc_cpu_reserved_bytes(const uint8_t *code JFRC_UNUSED, size_t size JFRC_UNUSED)
{
    return 0;
}

#endif
