#include "support/kept.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/message.h"
#include "support/tally.h"
#include "support/temporary.h"

static struct tally originals;
static struct tally copies; /* in the same order */

const char *kept_copy(const char *path)
{
    const struct tally_entry *original = tally_find(&originals, path, strlen(path));
    return original ? copies.entries[original->index]->key : NULL;
}

void keep_if_pipe(const char *path)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    struct stat about;
    if (kept_copy(path) || !(is_standard_input || (stat(path, &about) == 0 && S_ISFIFO(about.st_mode))))
        return;
    int input = is_standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return; /* whoever reads it next says why */
    int copy = temporary_create();
    char block[64 * 1024];
    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(input, block, sizeof block))) != 0;) {
        if (count < 0)
            die("%s: %s", is_standard_input ? "standard input" : path, strerror(errno));
        temporary_append(copy, block, (size_t)count);
    }
    if (!is_standard_input)
        close(input);
    struct buffer name = {0};
    put_format(&name, "/proc/self/fd/%d", copy);
    tally_get_text(&originals, path);
    tally_get_text(&copies, buffer_text(&name));
    buffer_free(&name);
}
