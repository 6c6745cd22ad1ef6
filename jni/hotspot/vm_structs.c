#include "jni/hotspot/vm_structs.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "os/memory.h"

struct table {
    const char *entries; /* NULL if absent; ends at an entry without a name */
    ptrdiff_t stride;
    ptrdiff_t name;
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct table fields, types, constants;
static ptrdiff_t field_name, field_type, field_offset, field_address, type_bytes, constant_value;

static void *library;

/* The tables describe their own layout in variables with names like gHotSpotVMTypeEntrySizeOffset. */
static ptrdiff_t variable(const char *table, const char *what)
{
    char name[80];
    snprintf(name, sizeof name, "gHotSpotVM%s%s", table, what);
    const void *address = dlsym(library, name);
    return address ? (ptrdiff_t)jfrc_vm_u64(address, 0) : 0;
}

static struct table find_table(const char *table, const char *name_offset)
{
    struct table found = {(const char *)variable(table, "s"), variable(table, "EntryArrayStride"),
                          variable(table, name_offset)};
    return found.stride > 0 ? found : (struct table){0};
}

static void find_tables(void)
{
    /* By name first, because a launcher may have loaded the VM with RTLD_LOCAL. */
    library = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        library = RTLD_DEFAULT;
    fields = find_table("Struct", "EntryTypeNameOffset");
    field_name = variable("Struct", "EntryFieldNameOffset");
    field_type = variable("Struct", "EntryTypeStringOffset");
    field_offset = variable("Struct", "EntryOffsetOffset");
    field_address = variable("Struct", "EntryAddressOffset");
    types = find_table("Type", "EntryTypeNameOffset");
    type_bytes = variable("Type", "EntrySizeOffset");
    constants = find_table("IntConstant", "EntryNameOffset");
    constant_value = variable("IntConstant", "EntryValueOffset");
}

static bool is_listed(const char *name, const char *alternatives)
{
    size_t length = strlen(name);
    for (const char *at = alternatives; at; at = strchr(at, '|'), at += at != NULL) {
        if (at[0] == name[0] && strncmp(at, name, length) == 0 && (at[length] == '|' || at[length] == '\0'))
            return true;
    }
    return false;
}

/* `field` is NULL for the tables that have one name an entry. */
static const char *search(const struct table *table, const char *names, const char *field)
{
    pthread_once(&once, find_tables);
    for (const char *entry = table->entries; entry && jfrc_vm_pointer(entry, table->name);
         entry += table->stride) {
        if ((!field || strcmp(field, jfrc_vm_pointer(entry, field_name)) == 0) &&
            is_listed(jfrc_vm_pointer(entry, table->name), names))
            return entry;
    }
    return NULL;
}

struct jfrc_vm_field jfrc_vm_field_find(const char *type, const char *name)
{
    const char *entry = search(&fields, type, name);
    if (!entry)
        return (struct jfrc_vm_field){.offset = -1};
    return (struct jfrc_vm_field){(ptrdiff_t)jfrc_vm_u64(entry, field_offset),
                                  jfrc_vm_pointer(entry, field_address), jfrc_vm_pointer(entry, field_type)};
}

size_t jfrc_vm_type_bytes(const char *type)
{
    const char *entry = search(&types, type, NULL);
    return entry ? jfrc_vm_u64(entry, type_bytes) : 0;
}

bool jfrc_vm_constant_find(const char *name, int32_t *value)
{
    const char *entry = search(&constants, name, NULL);
    if (entry)
        *value = jfrc_vm_int(entry, constant_value);
    return entry != NULL;
}

void *jfrc_vm_symbol(const char *name)
{
    pthread_once(&once, find_tables);
    return dlsym(library, name);
}

/*
 * Up to JDK 25 an id is the address of a word that holds the Method's. From 26 it is a serial number, too
 * small for an address. The first one that we see tells which.
 */
const char *jfrc_vm_method_of(jmethodID id)
{
    static _Atomic enum {
        UNSEEN,
        ADDRESSES,
        NUMBERS
    } ids;
    if (id && ids == UNSEEN)
        ids = (uintptr_t)id % sizeof(void *) == 0 && jfrc_memory_can_read(id) ? ADDRESSES : NUMBERS;
    return id && ids == ADDRESSES ? jfrc_vm_pointer(id, 0) : NULL;
}

size_t jfrc_vm_method_bytes(void)
{
    static _Atomic size_t bytes = SIZE_MAX;
    if (bytes == SIZE_MAX)
        bytes = jfrc_vm_type_bytes("Method");
    return bytes;
}
