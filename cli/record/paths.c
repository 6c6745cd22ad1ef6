#include "record/paths.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/buffer.h"
#include "support/message.h"

void check_writable(const char *path)
{
    char *copy = allocated(strdup(path)), real[PATH_MAX];
    const char *folder = dirname(copy);
    /* A descriptor that is not open now would be one of the program's own. */
    bool is_descriptor = realpath(folder, real) && strncmp(real, "/proc/", strlen("/proc/")) == 0;
    if ((!strchr(folder, '%') && access(folder, W_OK | X_OK) != 0) ||
        (is_descriptor && access(path, F_OK) != 0))
        die("cannot write %s: %s", path, strerror(errno));
    free(copy);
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
    bool is_link = lstat(path, &file) == 0 && S_ISLNK(file.st_mode) && stat(path, &file) == 0;
    return is_link ? realpath(path, NULL) : allocated(strdup(path));
}
