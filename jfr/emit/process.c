/* The periodic events about the process's environment, libraries and memory. */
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

void jfrc_emit_libraries(struct jfrc_periodic_request *request)
{
    uint64_t page_mask = (uint64_t)getpagesize() - 1;
    struct jfrc_loaded_file *file = jfrc_loaded_files_sketch(&(struct jfrc_load_counts){0});
    for (struct jfrc_loaded_file *next; file; file = next) {
        next = file->next;
        if (file->name[0]) /* the program itself has none here */
            JFRC_EMIT(request, JFRC_TEXT("name", file->name),
                      JFRC_NUMBER("baseAddress", file->start & ~page_mask),
                      JFRC_NUMBER("topAddress", (file->end + page_mask) & ~page_mask));
        jfrc_loaded_file_destroy(file);
    }
}

void jfrc_emit_resident_set(struct jfrc_periodic_request *request)
{
    char status[JFRC_STATUS_BYTES];
    if (jfrc_file_read("/proc/self/status", status, sizeof status))
        JFRC_EMIT(request, JFRC_NUMBER("size", jfrc_file_bytes(status, "VmRSS")),
                  JFRC_NUMBER("peak", jfrc_file_bytes(status, "VmHWM")));
}
