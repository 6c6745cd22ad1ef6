/* musl has no backtrace(), and glibc's loads libgcc_s. This one has GCC's unwinder linked in. */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <unwind.h>

#include "os/loaded_files.h"
#include "os/macros.h"

struct trace {
    void **frames;
    int count, capacity; /* the count starts at -1, for backtrace() itself */
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *context)
{
    struct trace *trace = context;
    void *pc = (void *)_Unwind_GetIP(frame);
    if (!pc || trace->count >= trace->capacity)
        return _URC_END_OF_STACK;
    if (trace->count++ >= 0)
        trace->frames[trace->count - 1] = pc;
    return _URC_NO_REASON;
}

int backtrace(void **frames, int capacity)
{
    struct trace trace = {frames, -1, capacity};
    _Unwind_Backtrace(add_frame, &trace);
    return trace.count > 0 ? trace.count : 0;
}

#if !__GLIBC_PREREQ(2, 35)
/* The unwinder finds its tables through this function of glibc 2.35, which takes no lock. Ours has to. */
struct dl_find_object {
    uint64_t flags;
    void *start, *end, *link_map, *eh_frame;
};

int _dl_find_object(void *address, struct dl_find_object *found);

static __typeof__(_dl_find_object) *own_find_object;

__attribute__((constructor(101))) static void look_at_libc(void)
{
    own_find_object = dlsym(RTLD_DEFAULT, "_dl_find_object");
    dlerror();
}

static int look_in(struct dl_phdr_info *file, size_t size JFRC_UNUSED, void *context)
{
    struct dl_find_object *found = context;
    bool has_address = false;
    found->eh_frame = NULL;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum; part++) {
        uintptr_t start = file->dlpi_addr + part->p_vaddr;
        has_address |= part->p_type == PT_LOAD && (uintptr_t)found->start - start < part->p_memsz;
        if (part->p_type == PT_GNU_EH_FRAME)
            found->eh_frame = (void *)start;
    }
    return has_address;
}

int _dl_find_object(void *address, struct dl_find_object *found)
{
    if (own_find_object)
        return own_find_object(address, found);
    *found = (struct dl_find_object){.start = address};
    return jfrc_visit_loaded_files(look_in, found) ? 0 : -1;
}
#endif
