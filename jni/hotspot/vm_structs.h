/* HotSpot's tables of its own structures, which it exports for debuggers. All is absent on other VMs. */
#ifndef JFRC_JNI_HOTSPOT_VM_STRUCTS_H
#define JFRC_JNI_HOTSPOT_VM_STRUCTS_H

#include <jni.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct jfrc_vm_field {
    ptrdiff_t offset;      /* -1 if there is no such field */
    const void *address;   /* of a static field */
    const char *type_name; /* may be NULL */
};

/* Each call searches the tables. `type` may list alternatives, as "nmethod|CompiledMethod". */
struct jfrc_vm_field jfrc_vm_field_find(const char *type, const char *name);

/* 0 if there is no such type. */
size_t jfrc_vm_type_bytes(const char *type);

bool jfrc_vm_constant_find(const char *name, int32_t *value);

/* An export of the VM's library, or NULL. */
void *jfrc_vm_symbol(const char *name);

/* The size of a Method, which is looked up once. 0 on another VM. */
size_t jfrc_vm_method_bytes(void);

/* The Method that an id stands for. NULL if it has gone, or if this VM's ids do not tell. Signal-safe. */
const char *jfrc_vm_method_of(jmethodID id);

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
