/* Names for code addresses, from the ELF symbol tables of the process's files. Thread-safe. */
#ifndef JFRC_RECORDER_SYMBOLS_H
#define JFRC_RECORDER_SYMBOLS_H

#include "jfr/constants/intern.h"

/* What a native function has in place of a Java method's. */
#define JFRC_NATIVE_DESCRIPTOR "()V"
#define JFRC_NATIVE_MODIFIERS 0x108 /* static native */

/*
 * An address means something only with the generation in which it was taken. This notes what is loaded now,
 * and returns that, which is new if a file has gone. Call it while the code at the address is surely still
 * there. It is quick if nothing has changed.
 */
uint64_t jfrc_symbols_refresh(void);

/*
 * A method that has the function's name, in a class that has the library's. The version of that class's
 * module is the build id, and its location the path. Not held.
 */
jfrc_ref jfrc_symbols_resolve(struct jfrc_constants *constants, uint64_t address, uint64_t taken_in);

/* What a native frame has for a bytecode index: the address as the library's file has it. 0 if unknown. */
int32_t jfrc_symbols_offset(uint64_t address, uint64_t taken_in);

/*
 * Both, for an address that was taken at some time in that range of generations, in a function that begins at
 * `start`. Unless one file was there throughout, it is the method unknown.code.
 */
struct jfrc_frame jfrc_symbols_frame(struct jfrc_constants *constants, uint64_t address, uint64_t start,
                                     uint64_t earliest, uint64_t latest);

/* The variable of that name and size, exported or not, in the file that has the address `neighbour`. Or NULL.
 */
void *jfrc_symbols_find_variable(const void *neighbour, const char *name, size_t size);

#endif
