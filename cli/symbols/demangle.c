#include "symbols/demangle.h"

#include <stdlib.h>

/* libiberty's. Its header declares basename() in a way that the C library's does not. */
char *cplus_demangle_v3(const char *mangled, int options);
char *rust_demangle(const char *mangled, int options);

enum {
    WITH_PARAMETERS = 1 << 0 | 1 << 1,
    MAX_BYTES = 1024, /* beyond which libiberty declines C++ names itself */
};

void put_demangled(struct buffer *out, const char *name, size_t length)
{
    char *plain = NULL;
    if (length > 2 && length <= MAX_BYTES && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R')) {
        char *symbol = allocated(strndup(name, length));
        plain = rust_demangle(symbol, 0); /* its older symbols are C++'s too, but read badly as such */
        plain = plain ? plain : cplus_demangle_v3(symbol, WITH_PARAMETERS);
        free(symbol);
    }
    put_bytes(out, plain ? plain : name, plain ? strlen(plain) : length);
    free(plain);
}
