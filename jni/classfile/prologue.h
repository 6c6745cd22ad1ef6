#ifndef JFRC_CLASSFILE_PROLOGUE_H
#define JFRC_CLASSFILE_PROLOGUE_H

#include "jni/classfile/classfile.h"

enum {
    JFRC_PROLOGUE_BYTES = 8, /* a multiple of four, which keeps the padding of switches valid */
};

/*
 * Puts code without branches, that needs one word of stack, in front of a method's own. Moves every
 * offset in its tables to match. On malformed or oversized code, writing the file fails.
 */
void jfrc_classfile_add_prologue(struct jfrc_classfile *file, struct jfrc_member *method,
                                 const uint8_t prologue[JFRC_PROLOGUE_BYTES]);

#endif
