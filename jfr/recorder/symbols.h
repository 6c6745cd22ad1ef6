/* Names for code addresses, from the ELF symbol tables of the process's files. Thread-safe. */
#ifndef JFRC_RECORDER_SYMBOLS_H
#define JFRC_RECORDER_SYMBOLS_H

#include "jfr/constants/intern.h"

/* An address means something only with the generation in which it was taken. Signal-safe. */
uint64_t jfrc_symbols_generation(void);

/* Notes what is loaded now, since some of it is about to go, and begins a new generation. */
void jfrc_symbols_before_unloading(void);

/* A method that has the function's name, in a class that has the library's. Not held. */
jfrc_ref jfrc_symbols_resolve(struct jfrc_constants *constants, uint64_t address, uint64_t taken_in);

void jfrc_symbols_after_fork(void);

#endif
