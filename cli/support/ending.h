/* What must work wherever the program ends: in any thread, in a signal handler, and without memory. */
#ifndef JFRC_CLI_ENDING_H
#define JFRC_CLI_ENDING_H

#include <stdbool.h>

enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_INCOMPLETE = 3, /* the input is cut or damaged, and what is whole was used */
    STATUS_UNRESOLVED = 4, /* verify found a key without a constant */
    STATUS_REGRESSED = 5,  /* diff found growth past --fail-over */
};

static inline bool has_result(int status)
{
    return status != STATUS_FAILED && status != STATUS_USAGE;
}

/* To standard error. A passing line, such as the progress bar, is wiped by the next lasting text. */
void write_lasting(const char *text);
void write_passing(const char *line);

/* The file to remove if the program ends early, or NULL. `path` is borrowed until the next call. */
void set_unfinished_file(const char *path);
void remove_unfinished_file(void);

/* Each removes the unfinished file and exits with STATUS_FAILED. */
_Noreturn void die_quietly(void);
_Noreturn void die_with(const char *text);

#endif
