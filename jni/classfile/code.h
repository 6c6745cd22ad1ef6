/* Reading a method's code (JVMS 4.7.3 and 6.5). */
#ifndef JFRC_CLASSFILE_CODE_H
#define JFRC_CLASSFILE_CODE_H

#include "jni/classfile/classfile.h"

struct jfrc_code {
    const uint8_t *bytes;
    size_t size;
    uint16_t max_stack, max_locals;
    struct jfrc_cursor handlers;   /* without their count */
    struct jfrc_cursor attributes; /* with theirs */
};

struct jfrc_handler {
    uint16_t start, end, target, catch_type;
};

/* False if the method has none, or it cannot be divided into instructions. */
bool jfrc_code_find(const struct jfrc_classfile *file, const struct jfrc_member *method,
                    struct jfrc_code *code);

/* Where the instruction after the one at `at` starts. Past the end of the code if this one is malformed. */
size_t jfrc_code_next(const struct jfrc_code *code, size_t at);

/* The calls below take only instructions that are whole. */

static inline uint16_t jfrc_code_operand(const struct jfrc_code *code, size_t at)
{
    return (uint16_t)(code->bytes[at + 1] << 8 | code->bytes[at + 2]);
}

struct jfrc_branch {
    size_t operand, operand_bytes; /* where the distance is written */
    int64_t target;
};

/* The instruction's branch number `index`; false if it has no more. */
bool jfrc_code_branch(const struct jfrc_code *code, size_t at, size_t index, struct jfrc_branch *branch);

/* False after the last. */
bool jfrc_read_handler(struct jfrc_cursor *handlers, struct jfrc_handler *handler);

/* In a constructor: from where on `this` is certain to be initialised. The code's size if nowhere is. */
size_t jfrc_code_after_super_call(const struct jfrc_classfile *file, const struct jfrc_code *code);

/* In an instance method: does the verifier find `this` in local 0 everywhere? */
bool jfrc_code_keeps_receiver(const struct jfrc_classfile *file, const struct jfrc_member *method,
                              const struct jfrc_code *code);

#endif
