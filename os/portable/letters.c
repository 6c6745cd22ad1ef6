/*
 * The table by which libiberty's Rust demangler tells digits and letters. The two demanglers may be linked
 * without conditions, but libiberty's own copy of the table may not.
 */
#include <libiberty/safe-ctype.h>

const unsigned short _sch_istable[256] = {
    ['0' ... '9'] = _sch_isdigit, ['A' ... 'Z'] = _sch_isupper, ['a' ... 'z'] = _sch_islower};
