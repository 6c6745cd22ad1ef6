/*
 * Which file has the code at an address, and a copy of that file's unwinding tables.
 *
 * They are copies because a signal handler can neither take the dynamic linker's lock nor keep a library from
 * being unloaded. So a map that is out of date makes a walk fail, and never makes it crash.
 *
 * One thread at a time refreshes the map. A map that has been replaced is freed once nobody holds any.
 */
#ifndef JFRC_OS_UNWIND_CODE_MAP_H
#define JFRC_OS_UNWIND_CODE_MAP_H

#include "os/unwind/cfi.h"

struct jfrc_code_file {
    uintptr_t start, end; /* of its code */
    struct jfrc_cfi cfi;  /* without entries if it has no tables */
    bool has_go;          /* its runtime */
};

struct jfrc_code_map;

/* Quick if no file has come or gone. `stamp` is the caller's, and stays with a new map. */
void jfrc_code_map_refresh(uint64_t stamp);

/* Gives the memory back, as far as nobody holds it. */
void jfrc_code_map_clear(void);

/* The rest is signal-safe, and accepts NULL, which is the map before the first refresh. */
const struct jfrc_code_map *jfrc_code_map_acquire(void);
void jfrc_code_map_release(void);

uint64_t jfrc_code_map_stamp(const struct jfrc_code_map *map);
const struct jfrc_code_file *jfrc_code_map_find(const struct jfrc_code_map *map, uintptr_t address);

/* Where the function with that address starts, or else the address itself. */
uintptr_t jfrc_code_map_function(const struct jfrc_code_map *map, uintptr_t address);

#endif
