/* What unwinding needs to know of AArch64. See os/x86_64/frames.h for the meanings. */
#ifndef JFRC_OS_AARCH64_FRAMES_H
#define JFRC_OS_AARCH64_FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include "os/macros.h"
#include "os/memory.h"

#define JFRC_CPU_UNWINDS true

enum {
    JFRC_REGISTER_FP = 29,
    JFRC_REGISTER_RETURN = 30,
    JFRC_REGISTER_SP = 31,
    JFRC_REGISTER_COUNT = 32,
    JFRC_CALL_PUSHES = false,
    JFRC_CALL_MAX_BYTES = 4,
};

static inline uintptr_t jfrc_cpu_read_context(const ucontext_t *context, uintptr_t *registers)
{
    for (size_t i = 0; i < JFRC_REGISTER_SP; i++)
        registers[i] = context->uc_mcontext.regs[i];
    registers[JFRC_REGISTER_SP] = context->uc_mcontext.sp;
    return context->uc_mcontext.pc;
}

static inline uintptr_t jfrc_cpu_plain_address(uintptr_t address)
{
    return address & ((UINT64_C(1) << 48) - 1);
}

/* Only the page that it is running in is sure to be there, and that may be for execution alone. */
static inline bool jfrc_cpu_was_in_system_call(const ucontext_t *context)
{
    const uint32_t svc = 0xd4000001, *at = (const uint32_t *)context->uc_mcontext.pc;
    uint32_t code[2];
    return context->uc_mcontext.pc % 4096 != 0 &&
           jfrc_peek(&(struct jfrc_peeker){.trust = JFRC_TRUST_IF_MAPPED}, code, at - 1, sizeof code) &&
           (code[0] == svc || code[1] == svc);
}

static inline bool jfrc_cpu_ends_with_call(const uint8_t code[static JFRC_CALL_MAX_BYTES], uintptr_t address,
                                           uintptr_t *callee)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    bool is_bl = word >> 26 == 0x25;
    *callee = is_bl ? address - 4 + (uintptr_t)(intptr_t)((int32_t)(word << 6) / 16) : 0;
    return is_bl || (word & 0xfefff000) == 0xd63f0000; /* blr */
}

static inline size_t jfrc_cpu_reserved_bytes(const uint8_t *code JFRC_UNUSED, size_t size JFRC_UNUSED)
{
    return 0;
}

#endif
