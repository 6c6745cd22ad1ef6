/* One file, or standard input, as the chunks of the recordings it holds, however they are wrapped. */
#ifndef JFRC_CLI_SOURCE_H
#define JFRC_CLI_SOURCE_H

#include <jfrcore_reader.h>

/* A chunk, or a complaint about the input. Whoever gets it frees all three pointers. */
struct piece {
    char *name; /* of the file, and of the archive member if it is one */
    struct jfrc_chunk *chunk;
    char *complaint;
    uint64_t position; /* how much of the file has been read, for the progress bar */
};

struct source;

/* For every reader of the program, so that they parse the same metadata once. */
struct jfrc_reader_opts reader_options(void);

/* "-" is standard input. With `is_found`, the file was only met in a folder and may be anything. */
struct source *source_create(const char *path, bool is_found);
void source_destroy(struct source *source);

/* False at the end. */
bool source_next(struct source *source, struct piece *piece);

#endif
