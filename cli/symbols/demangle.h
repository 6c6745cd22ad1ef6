#ifndef JFRC_CLI_SYMBOLS_DEMANGLE_H
#define JFRC_CLI_SYMBOLS_DEMANGLE_H

#include "support/buffer.h"

/* A C++ or Rust symbol as its source has it, and any other name as it is. */
void put_demangled(struct buffer *out, const char *name, size_t length);

#endif
