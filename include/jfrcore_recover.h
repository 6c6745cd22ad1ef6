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
    uint64_t latest;             /* not 0: of a directory of black boxes, only the life that ended last */
};

/*
 * `path` is a black box, a directory of them, a recording or chunk, or a repository. Nothing in it is
 * changed, and the same input gives the same output. A directory's lives come in the order of their starts,
 * without the windows that triggers have saved. Thread-safe.
 *
 * Succeeds if at least one chunk was written. Otherwise it fails with JFRC_ERROR_FORMAT, and the notes say
 * why. It also fails with JFRC_ERROR_ARGUMENT, _MEMORY, or what `write` returned. A black box or recording is
 * mapped, so cutting it short during the call raises SIGBUS.
 */
JFRC_API enum jfrc_status jfrc_recover(const char *path, const struct jfrc_recover_opts *opts);

/* ---- What a directory of black boxes holds ---- */

enum jfrc_life_state {
    JFRC_LIFE_ENDED = 0, /* in a way that is not known, as with a box of jfrcore 0.2 */
    JFRC_LIFE_RUNNING = 1,
    JFRC_LIFE_EXITED = 2,
    JFRC_LIFE_CRASHED = 3,
    JFRC_LIFE_KILLED = 4, /* or ended by _exit(), or by a signal that jfrcore does not watch */
};

enum jfrc_life_content {
    JFRC_CONTENT_NONE = 0, /* it exited cleanly, or had not recorded anything */
    JFRC_CONTENT_BOX = 1,
    JFRC_CONTENT_PACKED = 2,
    JFRC_CONTENT_WINDOW = 3,     /* not a life, but what a trigger has saved of one */
    JFRC_CONTENT_REMOVED = 4,    /* to keep the directory within its size */
    JFRC_CONTENT_UNREADABLE = 5, /* another user's, damaged, or of a later version */
};

/* One run of a process. What is not known is 0 or NULL. Times count from 1970. It may grow at the end. */
struct jfrc_life {
    const char *path; /* for jfrc_recover() */
    enum jfrc_life_content content;
    enum jfrc_life_state state;
    int32_t signal; /* of a crash */
    uint32_t pid;
    int64_t start_ns;
    int64_t last_event_ns;
    uint64_t size_bytes; /* on the disk */
    const char *host;
    const char *command;      /* with its secrets masked */
    const char *loss;         /* what was missing when its file was written */
    const char *trigger_type; /* these three are of a window's event */
    int64_t trigger_end_ns;
    int64_t trigger_duration_ns;
};

/* `life` and its texts are valid during the call, and the texts may hold any bytes. */
typedef void jfrc_life_fn(void *context, const struct jfrc_life *life);

/*
 * Visits the lives in the order of their starts, each before its windows. Changes nothing. Fails with
 * JFRC_ERROR_IO (see errno), _MEMORY or _ARGUMENT. Thread-safe.
 */
JFRC_API enum jfrc_status jfrc_list_lives(const char *directory, jfrc_life_fn *visit, void *context);

#ifdef __cplusplus
}
#endif

#endif
