#include "sql/engine/embedded.h"

#include <string.h>

const struct embedded embedded_files[] = {
#include "sql_embedded.inc"
    {NULL, NULL},
};

const char *embedded_text(const char *path)
{
    const struct embedded *file = embedded_files;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    return file->text;
}
