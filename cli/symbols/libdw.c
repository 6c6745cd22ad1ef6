#include "symbols/libdw.h"

#include <dlfcn.h>

#include "support/message.h"

struct libdw dw;

bool libdw_load(void)
{
    static bool has_tried, is_loaded;
    if (has_tried)
        return is_loaded;
    has_tried = true;
    void *library = dlopen("libdw.so.1", RTLD_LAZY);
    is_loaded = library;
#define FIND(name) is_loaded = is_loaded && (*(void **)&dw.name = dlsym(library, #name));
    LIBDW_FUNCTIONS(FIND)
    if (is_loaded)
        dw.elf_version(EV_CURRENT);
    else
        message("warning: native frames have no lines or inlined functions without elfutils' libdw: %s",
                dlerror());
    return is_loaded;
}
