/* The process's one recorder, and who is in charge of it. */
#ifndef JFRC_API_PROCESS_H
#define JFRC_API_PROCESS_H

#include "jfr/constants/cache.h"
#include "jfr/recorder/recorder.h"

struct jfrc_options;

/* Never freed, since threads may write until the process is gone. A forked child makes its own. */
struct jfrc_process {
    struct jfrc_recorder *recorder;
    struct jfrc_pool *pool;
    struct jfrc_constants *constants;
    struct jfrc_cache *native_stacks;
};

/* Makes it on the first call. NULL when out of memory. */
const struct jfrc_process *jfrc_process(void);

/* NULL unless made. Signal-safe. */
const struct jfrc_process *jfrc_process_if_any(void);

/* As jfrc_box_open(). */
enum jfrc_status jfrc_process_open_box(const struct jfrc_process *process, const char *directory);

/* As jfrc_crash_dump(), if a recording is running. Signal-safe. */
void jfrc_process_dump_crash(const char *path);

/* Arranges for fork() to leave the child with no recording. Call before keeping any state. */
void jfrc_process_watch_forks(void);

struct jfrc_front_thread {
    jfrc_ref ref; /* not held; 0 for a thread that the runtime does not know */
    bool is_excluded;
    bool is_carried; /* it is a virtual thread, so the next event may be another's */
};

/* A runtime with a front end of its own, which then runs all recordings and writes the metadata. */
struct jfrc_front {
    void (*on_chunk_full)(void); /* on the thread jfrcore-tasks, so it may wait for the runtime */
    bool (*run_options)(const struct jfrc_options *options);
    void (*bind_types)(void); /* those of types.h that it does not know yet */
    /* These two are about the calling thread, inside an open event. */
    struct jfrc_front_thread (*thread)(void);
    jfrc_ref (*stack)(void);
};

/* For good. False if jfrc_start() has a recording running. */
bool jfrc_process_set_front(const struct jfrc_front *front);

/* NULL if there is none. Signal-safe. */
const struct jfrc_front *jfrc_process_front(void);

/* What the host has said. Signal-safe. */
extern _Atomic bool jfrc_process_is_enabled, jfrc_process_is_disabled;

/*
 * Copies a struct that starts with its size over `out`, which is zeroed and of the size that we know. False,
 * with a message, if it is longer and the rest is not zero. NULL `given` is all defaults.
 */
bool jfrc_read_sized(void *out, size_t out_bytes, const void *given);

#endif
