#include "support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/message.h"

/* Set before any thread starts. */
static int file = STDOUT_FILENO;
static const char *name = "standard output";
static char destination[PATH_MAX];
static char temporary[PATH_MAX + 16];
static bool has_temporary;

static _Noreturn void fail(void)
{
    die("cannot write %s: %s", name, strerror(errno));
}

static void abandon_on_signal(int number)
{
    remove_unfinished_file(); /* NOLINT(bugprone-signal-handler): it only unlinks */
    signal(number, SIG_DFL);
    raise(number);
}

static void create_temporary(mode_t mode)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        if (signal(endings[i], abandon_on_signal) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    }
    /* Beside the destination, since a rename cannot cross file systems. */
    const char *slash = strrchr(destination, '/');
    int folder_length = slash ? (int)(slash + 1 - destination) : 0;
    snprintf(temporary, sizeof temporary, "%.*s.jfrc-XXXXXX", folder_length, destination);
    file = mkostemp(temporary, O_CLOEXEC);
    has_temporary = file >= 0;
    if (file < 0)
        fail();
    set_unfinished_file(temporary);
    fchmod(file, mode); /* some file systems have no modes */
}

static void open_path(const char *path)
{
    name = path;
    struct stat old;
    if (stat(path, &old) != 0) {
        if (errno != ENOENT)
            fail();
        mode_t mask = umask(0);
        umask(mask);
        snprintf(destination, sizeof destination, "%s", path);
        create_temporary(0666 & ~mask);
    } else if (S_ISREG(old.st_mode)) {
        if (!realpath(path, destination)) /* so that a link stays a link */
            fail();
        create_temporary(old.st_mode & 0777);
    } else if ((file = open(path, O_WRONLY | O_CLOEXEC)) < 0) {
        fail();
    }
}

void output_open(const char *path, bool is_binary)
{
    if (strcmp(path, "-") != 0 && strcmp(path, "/dev/stdout") != 0)
        open_path(path);
    if (is_binary && isatty(file))
        die("will not write binary data to a terminal; give a file with -o");
}

bool has_ending(const char *path, const char *endings)
{
    for (size_t length; *endings; endings += length + (endings[length] == ' ')) {
        length = strcspn(endings, " ");
        if (strlen(path) >= length && strncasecmp(path + strlen(path) - length, endings, length) == 0)
            return true;
    }
    return false;
}

void output_write(const void *data, size_t size)
{
    for (const char *at = data; size > 0;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(file, at, size));
        if (count < 0 && errno == EPIPE)
            _exit(128 + SIGPIPE); /* the signal is ignored, or it would have ended the program */
        if (count < 0)
            fail();
        at += count;
        size -= (size_t)count;
    }
}

void output_flush(struct buffer *buffer)
{
    output_write(buffer->data, buffer->size);
    buffer->size = 0;
}

void output_check_reader(void)
{
    struct pollfd output = {.fd = file};
    if (poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP))
        _exit(128 + SIGPIPE);
}

int output_close(int status)
{
    if (!has_result(status))
        remove_unfinished_file();
    else if (has_temporary && (fsync(file) != 0 || close(file) != 0 || rename(temporary, destination) != 0))
        fail();
    set_unfinished_file(NULL);
    has_temporary = false;
    return status;
}
