/*
 * The chunks of all inputs, for reading more than once. A first pass learns their types and whose they are.
 * It keeps as many as fit a budget, and each scan reads the others again from their files.
 */
#ifndef JFRC_CLI_SQL_DATASET_H
#define JFRC_CLI_SQL_DATASET_H

#include <pthread.h>
#include <stdatomic.h>

#include "select/selection.h"
#include "sql/tables/catalog.h"

#define KEPT_BYTES (UINT64_C(192) << 20)

/* A file. */
struct input {
    char *path;
    size_t argument;
    bool is_found;
    bool is_pipe; /* cannot be read again */
    uint64_t bytes_before;
};

/* A chunk, and what is known about it while it is not in memory. */
struct part {
    const char *file;                  /* this and `host` are safe for a terminal */
    const char *host;                  /* NULL if it is not known */
    int64_t pid;                       /* 0 if it is not known */
    int64_t process;                   /* the same for all chunks of one run of a JVM */
    struct jfrc_chunk_details details; /* without the bytes */
    struct jfrc_clock clock;           /* that its times are read by */
    size_t input;
    size_t ordinal; /* among the chunks of that input */
    struct jfrc_chunk *kept;
    pthread_mutex_t lock; /* held while `kept` is in use, since scans may meet at it */
    atomic_bool is_reported;
};

/* Starts zeroed but for what comes before the catalog. */
struct dataset {
    struct selection *selection; /* the dataset destroys it */
    struct buffer selection_text;
    bool keeps_settings;  /* the selection does not apply to jdk.ActiveSetting */
    const char *host;     /* overrides what the recordings say */
    const char *expected; /* for catalog_expect(), or NULL */
    struct catalog catalog;
    struct part **parts;
    size_t part_count;
    size_t first_part; /* scans read from this one up to, but not including, `end_part` */
    size_t end_part;
    struct buffer inputs;
    struct tally texts;
    struct tally processes;
    uint64_t total_bytes;
    atomic_bool is_incomplete;
};

/* Goes through the parts once. Starts zeroed. One thread at a time. */
struct cursor {
    size_t taken;
    struct source *source;
    size_t input;
    size_t ordinal;
};

/* Reads `arguments` and reports bad input as read_recordings() does. Returns STATUS_OK if it can be used. */
int dataset_open(struct dataset *dataset, char **arguments);

void dataset_close(struct dataset *dataset);

/* The next part and its chunk, or NULL. Use the chunk under the part's lock, and then give it back. */
struct part *dataset_next(struct dataset *dataset, struct cursor *cursor, struct jfrc_chunk **chunk);
void dataset_give_back(struct dataset *dataset, struct part *part, struct jfrc_chunk *chunk);

/*
 * Limits scans to the next few parts, which have one name and are then all in memory. The first call starts
 * at the first part. False at the end.
 */
bool dataset_narrow(struct dataset *dataset, struct cursor *cursor);

/* NULL past the last. */
struct input *input_at(const struct dataset *dataset, size_t index);

/* About the memory that the part takes if it is kept. */
uint64_t part_cost(const struct part *part);

void cursor_free(struct cursor *cursor);

#endif
