/* Inserting instructions into a method, and moving its branches and tables to match. */
#ifndef JFRC_CLASSFILE_CODE_EDIT_H
#define JFRC_CLASSFILE_CODE_EDIT_H

#include "jni/classfile/code.h"

/* Starts zeroed. Code without branches, which leaves the locals alone. */
struct jfrc_snippet {
    uint8_t bytes[16];
    size_t size;
};

static inline void jfrc_snippet_put(struct jfrc_snippet *snippet, enum jfrc_opcode opcode)
{
    snippet->bytes[snippet->size++] = (uint8_t)opcode;
}

static inline void jfrc_snippet_put_u2(struct jfrc_snippet *snippet, enum jfrc_opcode opcode,
                                       uint16_t operand)
{
    jfrc_snippet_put(snippet, opcode);
    snippet->bytes[snippet->size++] = (uint8_t)(operand >> 8);
    snippet->bytes[snippet->size++] = (uint8_t)operand;
}

struct jfrc_code_edit {
    size_t stack_words; /* that the snippets need on top of the method's own */
    struct jfrc_snippet start;

    /*
     * Asked for each instruction, unless NULL. What comes before is also run by a jump to the instruction,
     * and both lie in the same ranges of handlers as it does. Nothing may come before a branch or a `new`.
     */
    void (*around)(void *context, size_t at, struct jfrc_snippet *before, struct jfrc_snippet *after);
    void *context;

    /* Unless empty, runs when an exception leaves the code from `throw_start` on. It can use no local. */
    struct jfrc_snippet on_throw;
    size_t throw_start;
};

/* False, with the method left as it was, if its code is malformed or would pass a limit of the format. */
bool jfrc_code_edit(struct jfrc_classfile *file, struct jfrc_member *method,
                    const struct jfrc_code_edit *edit);

#endif
