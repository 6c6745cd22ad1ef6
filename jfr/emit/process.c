/* The periodic events about the process's environment, libraries and memory. */
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jfr/archive/secrets.h"
#include "jfr/emit/system.h"
#include "os/loaded_files.h"
#include "os/system_files.h"

void jfrc_emit_environment(struct jfrc_periodic_request *request)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        char *key = equals ? strndup(*entry, (size_t)(equals - *entry)) : NULL;
        if (!key)
            continue;
        char *masked = jfrc_secrets_mask_value(jfrc_secrets_key_of_variable(key), equals + 1);
        JFRC_EMIT(request, JFRC_TEXT("key", key), JFRC_TEXT("value", masked));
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
void jfrc_emit_libraries(struct jfrc_periodic_request *request)
{
    struct jfrc_bytes list = {0};
    jfrc_visit_loaded_files(note_library, &list);
    const struct library *libraries = (const void *)list.data;
    for (size_t i = 0; i < list.size / sizeof *libraries; i++) {
        JFRC_EMIT(request, JFRC_TEXT("name", libraries[i].name),
                  JFRC_NUMBER("baseAddress", libraries[i].base), JFRC_NUMBER("topAddress", libraries[i].top));
        free(libraries[i].name);
    }
    jfrc_bytes_free(&list);
}

void jfrc_emit_resident_set(struct jfrc_periodic_request *request)
{
    char status[JFRC_STATUS_BYTES];
    if (jfrc_file_read("/proc/self/status", status, sizeof status))
        JFRC_EMIT(request, JFRC_NUMBER("size", jfrc_file_bytes(status, "VmRSS")),
                  JFRC_NUMBER("peak", jfrc_file_bytes(status, "VmHWM")));
}
