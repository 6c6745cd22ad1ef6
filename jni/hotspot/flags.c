#include "jni/hotspot/flags.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "jni/hotspot/vm_structs.h"

enum {
    FLAG_ORIGIN_MASK = 0xf,
    FLAG_ORIGIN_DEFAULT = 0,
    FLAG_DIAGNOSTIC = 1 << 6,
    FLAG_EXPERIMENTAL = 1 << 7,
};

const char *const jfrc_vm_flag_origins[] = {
    "Default",          "Command line", "Environment variable", "Config file", "Management", "Ergonomic",
    "Attach on demand", "Internal",     "JImage resource",
};

/* A flag's type is one of these names or, after JDK 11, its place among them. */
static const struct {
    const char *name;
    enum jfrc_vm_flag_type type;
} flag_types[] = {
    {"bool", JFRC_FLAG_BOOL},        {"int", JFRC_FLAG_INT},       {"uint", JFRC_FLAG_UINT},
    {"intx", JFRC_FLAG_LONG},        {"uintx", JFRC_FLAG_ULONG},   {"uint64_t", JFRC_FLAG_ULONG},
    {"size_t", JFRC_FLAG_ULONG},     {"double", JFRC_FLAG_DOUBLE}, {"ccstr", JFRC_FLAG_STRING},
    {"ccstrlist", JFRC_FLAG_STRING},
};

static pthread_once_t flags_once = PTHREAD_ONCE_INIT;
static struct {
    const char *entries; /* ends at an entry without a name */
    ptrdiff_t stride, name;
} flags;
static size_t flag_count;
static ptrdiff_t flag_value, flag_bits, flag_type;
static bool flag_type_is_name;

/* One for each flag, so that a search need not touch a thousand scattered names. */
static struct flag_summary {
    uint16_t name_hash;
    uint8_t type;
} * summaries;

static uint16_t hash_of(const char *name)
{
    return (uint16_t)XXH3_64bits(name, strlen(name));
}

static const char *flag_entry(size_t index)
{
    return flags.entries + (ptrdiff_t)index * flags.stride;
}

static enum jfrc_vm_flag_type type_of_flag(const char *entry)
{
    for (size_t i = 0; i < sizeof flag_types / sizeof flag_types[0]; i++) {
        if (flag_type_is_name ? strcmp(jfrc_vm_pointer(entry, flag_type), flag_types[i].name) == 0
                              : (size_t)jfrc_vm_int(entry, flag_type) == i)
            return flag_types[i].type;
    }
    return JFRC_FLAG_UNKNOWN;
}

static void find_flags(void)
{
    const char *type = "JVMFlag|Flag";
    const void *array = jfrc_vm_field_find(type, "flags").address;
    struct jfrc_vm_field type_field = jfrc_vm_field_find(type, "_type");
    flags.stride = (ptrdiff_t)jfrc_vm_type_bytes(type);
    flags.name = jfrc_vm_field_find(type, "_name").offset;
    flag_value = jfrc_vm_field_find(type, "_addr").offset;
    flag_bits = jfrc_vm_field_find(type, "_flags").offset;
    if (!array || type_field.offset < 0 || flags.stride == 0 || flags.name < 0 || flag_value < 0 ||
        flag_bits < 0)
        return;
    flags.entries = jfrc_vm_pointer(array, 0);
    flag_type = type_field.offset;
    flag_type_is_name = strcmp(type_field.type_name, "int") != 0;
    size_t count = 0;
    while (jfrc_vm_pointer(flag_entry(count), flags.name))
        count++;
    summaries = calloc(count + 1, sizeof *summaries);
    for (; summaries && flag_count < count; flag_count++) {
        const char *entry = flag_entry(flag_count);
        summaries[flag_count] =
            (struct flag_summary){hash_of(jfrc_vm_pointer(entry, flags.name)), (uint8_t)type_of_flag(entry)};
    }
}

static struct jfrc_vm_flag flag_at(size_t index)
{
    if (index >= flag_count)
        return (struct jfrc_vm_flag){0};
    const char *entry = flag_entry(index);
    int32_t bits = jfrc_vm_int(entry, flag_bits);
    return (struct jfrc_vm_flag){
        .exists = true,
        .was_set = (bits & FLAG_ORIGIN_MASK) != FLAG_ORIGIN_DEFAULT,
        .value = jfrc_vm_pointer(entry, flag_value),
        .name = jfrc_vm_pointer(entry, flags.name),
        .type = (enum jfrc_vm_flag_type)summaries[index].type,
        .origin = (uint8_t)(bits & FLAG_ORIGIN_MASK),
        .is_diagnostic = bits & FLAG_DIAGNOSTIC,
        .is_experimental = bits & FLAG_EXPERIMENTAL,
    };
}

struct jfrc_vm_flag jfrc_vm_flag_find(const char *name)
{
    pthread_once(&flags_once, find_flags);
    size_t index = 0;
    uint16_t hash = hash_of(name);
    while (index < flag_count && (summaries[index].name_hash != hash ||
                                  strcmp(jfrc_vm_pointer(flag_entry(index), flags.name), name) != 0))
        index++;
    return flag_at(index);
}

struct jfrc_vm_flag jfrc_vm_flag_next(enum jfrc_vm_flag_type type, size_t *position)
{
    pthread_once(&flags_once, find_flags);
    while (*position < flag_count && summaries[*position].type != type)
        ++*position;
    return flag_at((*position)++);
}

bool jfrc_vm_flag_number(struct jfrc_vm_flag flag, int64_t *number)
{
    if (flag.type == JFRC_FLAG_BOOL)
        *number = *(const bool *)flag.value;
    else if (flag.type == JFRC_FLAG_INT)
        *number = jfrc_vm_int(flag.value, 0);
    else if (flag.type == JFRC_FLAG_UINT)
        *number = (uint32_t)jfrc_vm_int(flag.value, 0);
    else if (flag.type == JFRC_FLAG_LONG || flag.type == JFRC_FLAG_ULONG)
        *number = (int64_t)jfrc_vm_u64(flag.value, 0);
    else
        return false;
    return true;
}

const char *jfrc_vm_flag_text(struct jfrc_vm_flag flag)
{
    return flag.type == JFRC_FLAG_STRING ? jfrc_vm_pointer(flag.value, 0) : NULL;
}

void jfrc_vm_describe_all_compiled_code(bool on)
{
    struct jfrc_vm_flag flag = jfrc_vm_flag_find("DebugNonSafepoints");
    if (on && flag.exists && !flag.was_set)
        *(volatile bool *)(uintptr_t)flag.value = true;
}
