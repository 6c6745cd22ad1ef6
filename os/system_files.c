#include "os/system_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/cancellation.h"
#include "os/file.h"
#include "os/macros.h"
#include "os/private_file.h"

static size_t read_here(const char *path, char *text, size_t size)
{
    size_t length = 0;
    int file = jfrc_open(path, O_RDONLY, 0), cancellation = jfrc_cancellation_off();
    for (ssize_t got; file >= 0 && length + 1 < size &&
                      (got = TEMP_FAILURE_RETRY(read(file, text + length, size - 1 - length))) > 0;)
        length += (size_t)got;
    jfrc_cancellation_restore(cancellation);
    jfrc_close(file);
    text[length] = '\0';
    return length;
}

struct reading {
    const char *path;
    char *text;
    size_t size;
};

static _Thread_local const struct jfrc_file *neighbour;

void jfrc_file_read_beside(const struct jfrc_file *file)
{
    neighbour = file;
}

static bool read_apart(void *context)
{
    struct reading *reading = context;
    reading->size = read_here(reading->path, reading->text, reading->size);
    return true;
}

static bool read_beside(int unused JFRC_UNUSED, void *context)
{
    return read_apart(context);
}

/* Not in the application's table even for a moment: another of its threads may be closing them all. */
size_t jfrc_file_read(const char *path, char *text, size_t size)
{
    struct reading reading = {path, text, size};
    if (!neighbour || !jfrc_file_use(neighbour, read_beside, &reading))
        jfrc_with_system_files(read_apart, &reading);
    return reading.size;
}

bool jfrc_proc_is_foreign(void)
{
    char id[16] = "";
    return readlink("/proc/self", id, sizeof id - 1) > 0 && strtol(id, NULL, 10) != getpid();
}

/* With `self`, a forked child does not reach its parent's file. */
bool jfrc_path_of_descriptor(int fd, char *path, size_t size)
{
    char link[32] = "";
    const char *thread = readlink("/proc/thread-self", link, sizeof link - 1) > 0 ? strchr(link, '/') : NULL;
    if (thread)
        snprintf(path, size, "/proc/self%s/fd/%d", thread, fd);
    return thread;
}

const char *jfrc_file_field(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = text; line; line = strchr(line, '\n'), line += line != NULL) {
        if (strncmp(line, name, length) != 0)
            continue;
        const char *colon = line + length + strspn(line + length, " \t");
        if (*colon == ':')
            return colon + 1 + strspn(colon + 1, " \t");
    }
    return "";
}

const char *jfrc_stat_field(const char *text, int number)
{
    const char *before = strrchr(text, ')'); /* the second is a name, which may have any character */
    for (int i = 2; before && i < number; i++)
        before = strchr(before + 1, ' ');
    return before ? before + 1 : "";
}

int64_t jfrc_file_number(const char *text, int64_t unit)
{
    return *text >= '0' && *text <= '9' ? strtoll(text, NULL, 10) * unit : JFRC_UNKNOWN;
}

int64_t jfrc_file_bytes(const char *text, const char *name)
{
    return jfrc_file_number(jfrc_file_field(text, name), 1024);
}
