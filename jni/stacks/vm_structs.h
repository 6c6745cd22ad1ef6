/* HotSpot's tables of its own structures, which it exports for debuggers. All is absent on other VMs. */
#ifndef JFRC_STACKS_VM_STRUCTS_H
#define JFRC_STACKS_VM_STRUCTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct jfrc_vm_field {
    ptrdiff_t offset;    /* -1 if there is no such field */
    const void *address; /* of a static field */
};

/* Each call searches the tables. `type` may list alternatives, as "nmethod|CompiledMethod". */
struct jfrc_vm_field jfrc_vm_field_find(const char *type, const char *name);

/* 0 if there is no such type. */
size_t jfrc_vm_type_bytes(const char *type);

bool jfrc_vm_constant_find(const char *name, int32_t *value);

/* An export of the VM's library, or NULL. */
void *jfrc_vm_symbol(const char *name);

enum jfrc_vm_flag_type {
    JFRC_FLAG_UNKNOWN,
    JFRC_FLAG_BOOL,
    JFRC_FLAG_INT,
    JFRC_FLAG_UINT,
    JFRC_FLAG_LONG,
    JFRC_FLAG_ULONG,
    JFRC_FLAG_DOUBLE,
    JFRC_FLAG_STRING,
};

struct jfrc_vm_flag {
    bool exists;
    bool was_set; /* by the user */
    const void *value;
    const char *name;
    enum jfrc_vm_flag_type type;
    uint8_t origin; /* HotSpot's number for who set it last */
    bool is_diagnostic;
    bool is_experimental;
};

struct jfrc_vm_flag jfrc_vm_flag_find(const char *name);

/* Steps through the flags of one type, from position 0. Past the last, it does not exist. */
struct jfrc_vm_flag jfrc_vm_flag_next(enum jfrc_vm_flag_type type, size_t *position);

/* The value of a boolean or a whole number. False for any other flag. */
bool jfrc_vm_flag_number(struct jfrc_vm_flag flag, int64_t *number);

/* For a boolean flag. False if there is none. */
static inline bool jfrc_vm_flag_is_on(const char *name)
{
    struct jfrc_vm_flag flag = jfrc_vm_flag_find(name);
    return flag.exists && *(const bool *)flag.value;
}

#define JFRC_VM_READER(name, type)                                 \
    static inline type name(const void *base, ptrdiff_t offset)    \
    {                                                              \
        type value;                                                \
        memcpy(&value, (const char *)base + offset, sizeof value); \
        return value;                                              \
    }

typedef const char *jfrc_vm_address;

JFRC_VM_READER(jfrc_vm_pointer, jfrc_vm_address)
JFRC_VM_READER(jfrc_vm_u64, uint64_t)
JFRC_VM_READER(jfrc_vm_int, int32_t)
JFRC_VM_READER(jfrc_vm_u16, uint16_t)

#endif
