/* Makes a standard recording of what a process left behind. docs/blackbox.md says what survives what. */
#ifndef JFRCORE_RECOVER_H
#define JFRCORE_RECOVER_H

#include "jfrcore_reader.h"

#ifdef __cplusplus
extern "C" {
#endif

enum jfrc_recovery_note {
    JFRC_RECOVERY_DONE = 0,    /* what was made of a black box or an unfinished chunk */
    JFRC_RECOVERY_RUNNING = 1, /* a black box's process still lives, so its newest events may be missing */
    JFRC_RECOVERY_LOSS = 2,    /* a part of the input could not be used */
};

/* `text` is about the file `path`. Both are valid during the call, and may quote from the input. */
typedef void jfrc_recovery_note_fn(void *context, enum jfrc_recovery_note note, const char *path,
                                   const char *text);

struct jfrc_recover_opts {
    size_t struct_size;
    jfrc_write_fn *write;        /* gets the recording */
    jfrc_recovery_note_fn *note; /* may be NULL */
    void *context;               /* for both */
    const char *repository;      /* where a black box's chunks are now; by default, where they were written */
    const char *output_path;     /* where `write` puts the recording, so that it is never among the input */
    uint64_t pid;                /* not 0: only the black boxes of this process */
};

/*
 * `path` is a black box, a directory of them, a recording or chunk, or a repository. Nothing in it is
 * changed, and the same input gives the same output. Thread-safe.
 *
 * Succeeds if at least one chunk was written. Otherwise it fails with JFRC_ERROR_FORMAT, and the notes say
 * why. It also fails with JFRC_ERROR_ARGUMENT, _MEMORY, or what `write` returned. A black box or recording is
 * mapped, so cutting it short during the call raises SIGBUS.
 */
JFRC_API enum jfrc_status jfrc_recover(const char *path, const struct jfrc_recover_opts *opts);

#ifdef __cplusplus
}
#endif

#endif
