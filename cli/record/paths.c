#include "record/paths.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/buffer.h"
#include "support/message.h"

/* Into `folder`, which has PATH_MAX bytes. */
static char *folder_of(const char *path, char *folder)
{
    snprintf(folder, PATH_MAX, "%s", path);
    return dirname(folder);
}

static bool leads_into_proc(const char *path, int link_count)
{
    enum {
        MAX_LINKS = 40 /* the kernel's */
    };
    char copy[PATH_MAX], folder[PATH_MAX], target[PATH_MAX] = "";
    if (link_count > MAX_LINKS || !realpath(folder_of(path, copy), folder))
        return false;
    if (strncmp(folder, "/proc/", strlen("/proc/")) == 0)
        return true;
    if (readlink(path, target, sizeof target - 1) < 0)
        return false;
    struct buffer next = {0};
    put_format(&next, "%s/%s", target[0] == '/' ? "" : folder, target);
    bool does = leads_into_proc(buffer_text(&next), link_count + 1);
    buffer_free(&next);
    return does;
}

void check_writable(const char *path)
{
    char copy[PATH_MAX];
    const char *folder = folder_of(path, copy);
    struct stat file;
    /* A descriptor that is not open now would be one of the program's own. */
    bool is_written_in_place = leads_into_proc(path, 0) ||
                               (lstat(path, &file) == 0 && !S_ISREG(file.st_mode) && access(path, F_OK) == 0);
    if (is_written_in_place ? access(path, F_OK) != 0
                            : !strchr(folder, '%') && access(folder, W_OK | X_OK) != 0)
        die("cannot write %s: %s", path, strerror(errno));
}

/* Older JVMs have no way to escape any of these. */
static const char *find_misread(const char *folder, unsigned uses)
{
    if (uses & PATH_IS_OPTION && strchr(folder, '"'))
        return "a double quote";
    bool is_expanded = strstr(folder, "%p") || strstr(folder, "%t") || strstr(folder, "%%");
    return uses & PATH_IS_PATTERN && is_expanded ? "%p, %t or %%" : NULL;
}

char *absolute_path(const char *path, unsigned uses)
{
    static bool has_warned;
    char folder[PATH_MAX];
    if (path[0] == '/' || !getcwd(folder, sizeof folder))
        return allocated(strdup(path));
    struct buffer whole = {0};
    const char *misread = find_misread(folder, uses);
    if (!misread)
        put_format(&whole, "%s/", folder);
    else if (!has_warned)
        message("warning: each process takes %s from its own working directory, since this one's name has %s",
                path, misread);
    has_warned |= misread != NULL;
    put(&whole, path);
    buffer_text(&whole);
    return whole.data;
}

char *followed_path(const char *path)
{
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (exists && S_ISFIFO(file.st_mode))
        return NULL;
    bool is_link = exists && lstat(path, &file) == 0 && S_ISLNK(file.st_mode);
    return is_link ? realpath(path, NULL) : allocated(strdup(path));
}
