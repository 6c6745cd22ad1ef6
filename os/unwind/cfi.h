/*
 * Reads DWARF call frame information, as .eh_frame has it: where, at an address in a function, its caller's
 * registers are. It reads only its own copy of the tables, within their bounds. Signal-safe.
 */
#ifndef JFRC_OS_UNWIND_CFI_H
#define JFRC_OS_UNWIND_CFI_H

#if defined(__x86_64__)
#include "os/x86_64/frames.h"
#elif defined(__aarch64__)
#include "os/aarch64/frames.h"
#else
#include "os/generic/frames.h"
#endif

/* Both are offsets from where .eh_frame_hdr was loaded. */
struct jfrc_cfi_entry {
    int32_t function, description;
};

struct jfrc_cfi {
    uintptr_t base; /* the address of .eh_frame_hdr */
    const struct jfrc_cfi_entry *entries;
    size_t entry_count;
    const uint8_t *frames; /* .eh_frame */
    size_t frames_bytes;
    int64_t frames_offset; /* from `base` */
};

/* The CFA is the caller's stack pointer. An expression is given by its place in `frames`. */
enum jfrc_cfi_how {
    JFRC_CFI_SAME,
    JFRC_CFI_UNDEFINED,
    JFRC_CFI_AT_OFFSET, /* from the CFA */
    JFRC_CFI_IS_OFFSET,
    JFRC_CFI_IN_REGISTER,
    JFRC_CFI_AT_EXPRESSION,
    JFRC_CFI_IS_EXPRESSION,
};

struct jfrc_cfi_rules {
    uint8_t how[JFRC_REGISTER_COUNT];
    int32_t operand[JFRC_REGISTER_COUNT];
    int32_t cfa_register; /* negative if the operand is an expression */
    int32_t cfa_operand;
};

struct jfrc_cfi_row {
    struct jfrc_cfi_rules rules;
    uintptr_t function;
    bool is_signal_frame;
};

/* False if no function has the address, or if its description cannot be read. */
bool jfrc_cfi_find(const struct jfrc_cfi *cfi, uintptr_t address, struct jfrc_cfi_row *row);

struct jfrc_cfi_machine {
    const uintptr_t *registers;
    uint64_t known; /* a bit for each register */
    bool (*read)(void *context, uintptr_t address, uintptr_t *word);
    void *context;
};

/* `*value` is on the stack at the start, and is the result. */
bool jfrc_cfi_evaluate(const struct jfrc_cfi *cfi, int32_t expression, const struct jfrc_cfi_machine *machine,
                       uintptr_t *value);

#endif
