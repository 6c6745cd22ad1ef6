#include "jni/stacks/vm_structs.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum {
    FLAG_ORIGIN_MASK = 0xf,
    FLAG_ORIGIN_DEFAULT = 0,
};

struct table {
    const char *entries; /* NULL if absent; ends at an entry without a name */
    ptrdiff_t stride;
    ptrdiff_t name;
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct table fields, types, constants;
static ptrdiff_t field_name, field_offset, field_address, type_bytes, constant_value;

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
                                  jfrc_vm_pointer(entry, field_address)};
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

struct jfrc_vm_flag jfrc_vm_flag_find(const char *name)
{
    const char *type = "JVMFlag|Flag";
    const void *flags = jfrc_vm_field_find(type, "flags").address;
    const void *count = jfrc_vm_field_find(type, "numFlags").address;
    ptrdiff_t name_offset = jfrc_vm_field_find(type, "_name").offset;
    ptrdiff_t value_offset = jfrc_vm_field_find(type, "_addr").offset;
    ptrdiff_t bits_offset = jfrc_vm_field_find(type, "_flags").offset;
    size_t stride = jfrc_vm_type_bytes(type);
    if (!flags || !count || name_offset < 0 || value_offset < 0 || bits_offset < 0)
        return (struct jfrc_vm_flag){0};

    for (size_t i = 0; i < jfrc_vm_u64(count, 0); i++) {
        const char *flag = jfrc_vm_pointer(flags, 0) + i * stride;
        const char *its_name = jfrc_vm_pointer(flag, name_offset);
        if (its_name && strcmp(its_name, name) == 0)
            return (struct jfrc_vm_flag){
                true, (jfrc_vm_int(flag, bits_offset) & FLAG_ORIGIN_MASK) != FLAG_ORIGIN_DEFAULT,
                jfrc_vm_pointer(flag, value_offset)};
    }
    return (struct jfrc_vm_flag){0};
}
