/* What unwinding needs to know of x86-64. All is signal-safe. */
#ifndef JFRC_OS_X86_64_FRAMES_H
#define JFRC_OS_X86_64_FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#define JFRC_CPU_UNWINDS true

/* Registers go by their DWARF numbers. */
enum {
    JFRC_REGISTER_FP = 6,
    JFRC_REGISTER_SP = 7,
    JFRC_REGISTER_RETURN = 16,
    JFRC_REGISTER_COUNT = 17,
    JFRC_CALL_PUSHES = true, /* the return address; else it goes to JFRC_REGISTER_RETURN */
    JFRC_CALL_MAX_BYTES = 8,
};

/* Returns where it was interrupted. */
static inline uintptr_t jfrc_cpu_read_context(const ucontext_t *context, uintptr_t *registers)
{
    static const uint8_t places[JFRC_REGISTER_COUNT] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                        REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                        REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < JFRC_REGISTER_COUNT; i++)
        registers[i] = (uintptr_t)context->uc_mcontext.gregs[places[i]];
    return registers[JFRC_REGISTER_RETURN];
}

/* A return address, without its signature. */
static inline uintptr_t jfrc_cpu_plain_address(uintptr_t address)
{
    return address;
}

/* Was it just leaving a system call, or about to repeat one? The instruction leaves its own end in rcx. */
static inline bool jfrc_cpu_was_in_system_call(const ucontext_t *context)
{
    const greg_t *all = context->uc_mcontext.gregs;
    return all[REG_RCX] == all[REG_RIP] || all[REG_RCX] == all[REG_RIP] + 2;
}

/* Do these bytes end with a call? They end at `address`. `*callee` is 0 unless the call names it. */
static inline bool jfrc_cpu_ends_with_call(const uint8_t code[static JFRC_CALL_MAX_BYTES], uintptr_t address,
                                           uintptr_t *callee)
{
    const uint8_t *end = code + JFRC_CALL_MAX_BYTES;
    bool is_call = end[-5] == 0xe8;
    int32_t distance;
    memcpy(&distance, end - sizeof distance, sizeof distance);
    *callee = is_call ? address + (uintptr_t)(intptr_t)distance : 0;
    for (int length = 2; length <= 7; length++)
        is_call |= end[-length] == 0xff && (end[1 - length] & 0x38) == 0x10;
    return is_call;
}

/* What the first `sub $N, %rsp` in the start of a function takes, or 0. */
static inline size_t jfrc_cpu_reserved_bytes(const uint8_t *code, size_t size)
{
    for (const uint8_t *at = code; at + 7 <= code + size; at++) {
        int32_t wide;
        memcpy(&wide, at + 3, sizeof wide);
        if (at[0] == 0x48 && at[2] == 0xec && (at[1] == 0x83 || at[1] == 0x81))
            return at[1] == 0x83 ? (at[3] < 0x80 ? at[3] : 0U) : wide > 0 ? (size_t)wide : 0;
    }
    return 0;
}

#endif
