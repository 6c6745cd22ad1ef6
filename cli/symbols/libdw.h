/* libdw and its libelf, which are loaded when a recording first has a native frame with a build id. */
#ifndef JFRC_CLI_SYMBOLS_LIBDW_H
#define JFRC_CLI_SYMBOLS_LIBDW_H

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <stdbool.h>

/* clang-format off */
#define LIBDW_FUNCTIONS(X) \
    X(dwarf_addrdie) X(dwarf_attr_integrate) X(dwarf_begin_elf) X(dwarf_child) X(dwarf_filesrc) \
    X(dwarf_formstring) X(dwarf_formudata) X(dwarf_get_units) X(dwarf_getsrc_die) X(dwarf_getsrcfiles) \
    X(dwarf_haspc) X(dwarf_lineno) X(dwarf_linesrc) X(dwarf_siblingof) X(dwarf_tag) \
    X(dwelf_elf_gnu_build_id) X(dwelf_elf_gnu_debuglink) X(elf_begin) X(elf_cntl) X(elf_end) X(elf_getdata) \
    X(elf_nextscn) X(elf_strptr) X(elf_version) X(gelf_getshdr) X(gelf_getsym)
#define LIBDW_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
/* clang-format on */

extern struct libdw {
    LIBDW_FUNCTIONS(LIBDW_MEMBER)
} dw;

/* Says why not, once. Not thread-safe. */
bool libdw_load(void);

#endif
