/* How the VM was started, and what it has loaded. */
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "jfr/format/bytes.h"
#include "jni/facts/emitters.h"
#include "jni/facts/management.h"
#include "jni/facts/secrets.h"
#include "jni/facts/system_files.h"
#include "jni/stacks/vm_structs.h"

enum {
    MAX_COMMAND_LINE_BYTES = 64 << 10 /* beyond it, masks run to the next option */
};

static const void *static_pointer(const char *type, const char *name)
{
    const void *field = jfrc_vm_field_find(type, name).address;
    return field ? jfrc_vm_pointer(field, 0) : NULL;
}

/* Masked and joined, for the caller to free. NULL if there are none. */
static char *vm_arguments(const char *array_field, const char *count_field)
{
    const char *const *array = static_pointer("Arguments", array_field);
    const void *count = jfrc_vm_field_find("Arguments", count_field).address;
    struct jfrc_bytes list = {0};
    for (int32_t i = 0; array && count && i < jfrc_vm_int(count, 0); i++)
        jfrc_bytes_put(&list, array[i], strlen(array[i]) + 1);
    char *text = list.failed ? NULL : jfrc_secrets_mask_arguments((const char *)list.data, list.size);
    jfrc_bytes_free(&list);
    return text;
}

static bool spells(const char *arguments, const char *joined)
{
    while (*joined && *joined == (*arguments ? *arguments : ' '))
        joined++, arguments++;
    return !*joined;
}

/* The launcher has joined the program's arguments. The kernel knows where each ends, if it saw them. */
static char *mask_command(const char *command)
{
    char *line = command ? malloc(MAX_COMMAND_LINE_BYTES) : NULL;
    if (!line)
        return NULL;
    size_t line_size = jfrc_file_read("/proc/self/cmdline", line, MAX_COMMAND_LINE_BYTES);
    size_t size = strlen(command) + 1;
    bool is_tail =
        size <= line_size && line[line_size - 1] == '\0' && spells(line + line_size - size, command);
    char *masked = is_tail ? jfrc_secrets_mask_arguments(line + line_size - size, size)
                           : jfrc_secrets_mask_value("", command);
    free(line);
    return masked;
}

/* For jfrc_jvmti_free(). NULL if it has no value. */
static char *property(jvmtiEnv *jvmti, const char *key)
{
    char *value;
    return (*jvmti)->GetSystemProperty(jvmti, key, &value) == JVMTI_ERROR_NONE ? value : NULL;
}

void jfrc_emit_jvm(struct jfrc_fact *fact)
{
    char *name = property(fact->jvm->jvmti, "java.vm.name");
    char *arguments = vm_arguments("_jvm_args_array", "_num_jvm_args");
    char *flags = vm_arguments("_jvm_flags_array", "_num_jvm_flags");
    char *command = mask_command(static_pointer("Arguments", "_java_command"));
    int64_t started_ms = jfrc_management_counter(fact->env, JFRC_VM_STARTED_MS);
    JFRC_FACT(fact, JFRC_TEXT("jvmName", name),
              JFRC_TEXT("jvmVersion", static_pointer("Abstract_VM_Version", "_s_internal_vm_info_string")),
              JFRC_TEXT("jvmArguments", arguments), JFRC_TEXT("jvmFlags", flags),
              JFRC_TEXT("javaArguments", command), JFRC_NUMBER("jvmStartTime", started_ms),
              JFRC_NUMBER("pid", getpid()));
    jfrc_jvmti_free(fact->jvm->jvmti, name);
    free(arguments);
    free(flags);
    free(command);
}

void jfrc_emit_properties(struct jfrc_fact *fact)
{
    jvmtiEnv *jvmti = fact->jvm->jvmti;
    jint count;
    char **keys;
    if ((*jvmti)->GetSystemProperties(jvmti, &count, &keys) != JVMTI_ERROR_NONE)
        return;
    for (jint i = 0; i < count; i++) {
        char *value = property(jvmti, keys[i]);
        char *masked = strcmp(keys[i], "sun.java.command") == 0 && !jfrc_secrets_match(keys[i])
                           ? mask_command(value)
                           : jfrc_secrets_mask_value(keys[i], value);
        if (strcmp(keys[i], "jdk.boot.class.path.append") != 0) /* only agents are shown that one */
            JFRC_FACT(fact, JFRC_TEXT("key", keys[i]), JFRC_TEXT("value", masked));
        free(masked);
        jfrc_jvmti_free(jvmti, value);
        jfrc_jvmti_free(jvmti, keys[i]);
    }
    jfrc_jvmti_free(jvmti, keys);
}

void jfrc_emit_environment(struct jfrc_fact *fact)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        char *key = equals ? strndup(*entry, (size_t)(equals - *entry)) : NULL;
        if (!key)
            continue;
        bool is_directory = strcmp(key, "PWD") == 0 || strcmp(key, "OLDPWD") == 0;
        char *masked = jfrc_secrets_mask_value(is_directory ? "" : key, equals + 1);
        JFRC_FACT(fact, JFRC_TEXT("key", key), JFRC_TEXT("value", masked));
        free(masked);
        free(key);
    }
}

struct library {
    char *name;
    uint64_t base, top;
};

static int note_library(struct dl_phdr_info *info, size_t size JFRC_UNUSED, void *list)
{
    uint64_t page_mask = (uint64_t)getpagesize() - 1;
    struct library library = {.base = UINT64_MAX};
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uint64_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && start < library.base)
            library.base = start & ~page_mask;
        if (segment->p_type == PT_LOAD && end > library.top)
            library.top = (end + page_mask) & ~page_mask;
    }
    /* The program itself has no name here. */
    if (*info->dlpi_name && (library.name = strdup(info->dlpi_name)))
        jfrc_bytes_put(list, &library, sizeof library);
    if (((struct jfrc_bytes *)list)->failed)
        free(library.name);
    return 0;
}

/* Lists first: a write may wait for the flusher, which needs the loader's lock to name functions. */
void jfrc_emit_libraries(struct jfrc_fact *fact)
{
    struct jfrc_bytes list = {0};
    dl_iterate_phdr(note_library, &list);
    const struct library *libraries = (const void *)list.data;
    for (size_t i = 0; i < list.size / sizeof *libraries; i++) {
        JFRC_FACT(fact, JFRC_TEXT("name", libraries[i].name), JFRC_NUMBER("baseAddress", libraries[i].base),
                  JFRC_NUMBER("topAddress", libraries[i].top));
        free(libraries[i].name);
    }
    jfrc_bytes_free(&list);
}

void jfrc_emit_class_counts(struct jfrc_fact *fact)
{
    int64_t loaded = jfrc_management_counter(fact->env, JFRC_CLASSES_LOADED);
    int64_t unloaded = jfrc_management_counter(fact->env, JFRC_CLASSES_UNLOADED);
    if (loaded != JFRC_UNKNOWN)
        JFRC_FACT(fact, JFRC_NUMBER("loadedClassCount", loaded), JFRC_NUMBER("unloadedClassCount", unloaded));
}
