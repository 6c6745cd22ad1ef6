#include "jni/hotspot/perf_data.h"

#include <string.h>

#include "jni/hotspot/vm_structs.h"

/* Version 2 of the layout, which tools read from files as well. */
enum {
    PROLOGUE_MAJOR_VERSION = 5,
    PROLOGUE_FIRST_ENTRY = 24,
    PROLOGUE_ENTRY_COUNT = 28,
    ENTRY_BYTES = 0,
    ENTRY_NAME = 4,
    ENTRY_TYPE = 12,
    ENTRY_DATA = 16,
};

static const char *find(const char *name, char type)
{
    const void *field = jfrc_vm_field_find("PerfMemory", "_prologue").address;
    const char *prologue = field ? jfrc_vm_pointer(field, 0) : NULL;
    if (!prologue || prologue[PROLOGUE_MAJOR_VERSION] != 2)
        return NULL;
    const char *entry = prologue + jfrc_vm_int(prologue, PROLOGUE_FIRST_ENTRY);
    for (int32_t left = jfrc_vm_int(prologue, PROLOGUE_ENTRY_COUNT); left > 0; left--) {
        if (entry[ENTRY_TYPE] == type && strcmp(entry + jfrc_vm_int(entry, ENTRY_NAME), name) == 0)
            return entry + jfrc_vm_int(entry, ENTRY_DATA);
        entry += jfrc_vm_int(entry, ENTRY_BYTES);
    }
    return NULL;
}

const volatile int64_t *jfrc_perf_number(const char *name)
{
    return (const volatile int64_t *)find(name, 'J');
}

const char *jfrc_perf_text(const char *name)
{
    return find(name, 'B');
}
