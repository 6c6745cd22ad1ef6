#include "support/ending.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static atomic_bool has_passing_line;
static const char *_Atomic unfinished_file;

/* There is nowhere to report a failure. */
static void write_error(const char *text)
{
    ssize_t ignored = write(STDERR_FILENO, text, strlen(text));
    (void)ignored;
}

void write_lasting(const char *text)
{
    if (atomic_exchange(&has_passing_line, false))
        write_error("\r\033[K");
    if (*text)
        write_error(text);
}

void write_passing(const char *line)
{
    atomic_store(&has_passing_line, true);
    write_error(line);
}

void set_unfinished_file(const char *path)
{
    atomic_store(&unfinished_file, path);
}

void remove_unfinished_file(void)
{
    const char *path = atomic_load(&unfinished_file);
    if (path)
        unlink(path);
}

/* Other threads may be at work, so exit handlers must not run. */
void die_quietly(void)
{
    remove_unfinished_file();
    _exit(STATUS_FAILED);
}

void die_with(const char *text)
{
    write_lasting("jfrc: ");
    write_error(text);
    write_error("\n");
    die_quietly();
}
