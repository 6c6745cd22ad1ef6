/* Runs a command's two steps over every chunk that its arguments lead to, and reports bad input. */
#ifndef JFRC_CLI_RECORDINGS_H
#define JFRC_CLI_RECORDINGS_H

#include <jfrcore_reader.h>

struct steps {
    void *context;
    /* In the input's order, before a chunk is loaded. If it says no, the chunk is passed over. May be NULL.
     */
    bool (*glance)(void *context, const char *name, struct jfrc_chunk *chunk);
    /* In parallel, so it may only read the context. May be NULL. */
    void *(*work)(const void *context, struct jfrc_chunk *chunk);
    /* One chunk at a time, in the input's order. Frees what `work` returned. May be NULL. */
    void (*finish)(void *context, const char *name, struct jfrc_chunk *chunk, void *result);
    bool takes_unreadable; /* also gets the chunks that cannot be loaded */
    bool is_survey;        /* the input will be read again: pipes are kept, and nothing is reported yet */
    bool streams_output; /* writes to standard output as it goes, where a progress bar could be in the way */
};

/*
 * `arguments` ends with NULL; if it is empty, standard input is read. Returns STATUS_FAILED if any
 * argument gave no readable chunk, else STATUS_INCOMPLETE if anything was amiss, else STATUS_OK.
 */
int read_recordings(char **arguments, const struct steps *steps);

/* Makes a file that shrinks while it is read end the program with a message. That function calls this. */
void guard_mappings(void);

#endif
