/* Finds the files that have a library's symbols and debugging information. Not thread-safe. */
#ifndef JFRC_CLI_SYMBOLS_DEBUG_FILES_H
#define JFRC_CLI_SYMBOLS_DEBUG_FILES_H

#include "support/buffer.h"
#include "symbols/libdw.h"

struct debug_symbol {
    uint64_t start, bytes;
    const char *name;
};

/* It lasts as long as the program. */
struct debug_info {
    Dwarf *dwarf;          /* or NULL */
    struct buffer symbols; /* by address */
    struct buffer files;   /* of Elf *, which those two point into */
};

/* Borrows it. Folders are searched in this order, and before /usr/lib/debug. */
void debug_files_add_folder(const char *folder);

/* Only a file with that build id counts. `path` is where the library was. */
void debug_info_find(struct debug_info *info, const char *build_id, const char *path);

/* NULL if no function has that address. */
const char *debug_info_symbol(const struct debug_info *info, uint64_t address);

#endif
