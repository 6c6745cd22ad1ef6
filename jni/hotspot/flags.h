/* HotSpot's -XX flags. There are none on other VMs. */
#ifndef JFRC_JNI_HOTSPOT_FLAGS_H
#define JFRC_JNI_HOTSPOT_FLAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* The value of a string. NULL if it has none, and for any other flag. */
const char *jfrc_vm_flag_text(struct jfrc_vm_flag flag);

enum {
    JFRC_FLAG_ORIGIN_COUNT = 9
};

/* In the words of HotSpot's recordings. */
extern const char *const jfrc_vm_flag_origins[JFRC_FLAG_ORIGIN_COUNT];

/* Without it, compiled code tells which inlined method runs only at safepoints and calls. It never goes off
 * again: another profiler may have come to rely on it, and nothing would show that. */
void jfrc_vm_describe_all_compiled_code(bool on);

#endif
