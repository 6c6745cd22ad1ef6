/* The process's one recorder, and who is in charge of it. */
#ifndef JFRC_RUNTIME_PROCESS_H
#define JFRC_RUNTIME_PROCESS_H

#include "buffers/pool.h"
#include "jfr/constants/cache.h"
#include "jfr/constants/value.h"
#include "jfr/recorder/recorder.h"
#include "jfrcore_status.h"
#include "os/code_range.h"

struct jfrc_options;

/* Never freed, since threads may write until the process is gone. A forked child makes its own. */
struct jfrc_process {
    struct jfrc_recorder *recorder;
    struct jfrc_pool *pool;
    struct jfrc_constants *constants;
    struct jfrc_cache *backtraces;
};

/* Makes it on the first call. NULL when out of memory. */
const struct jfrc_process *jfrc_process(void);

/* NULL unless made. Signal-safe. */
const struct jfrc_process *jfrc_process_if_any(void);

/* Signal-safe. */
bool jfrc_process_is_recording(void);

/* As jfrc_keeper_start(). */
enum jfrc_status jfrc_process_open_box(const struct jfrc_process *process, const char *directory,
                                       uint64_t bound_bytes);

/* As jfrc_crash_dump(), if a recording is running. Signal-safe. */
void jfrc_process_dump_crash(const char *path);

struct jfrc_controller_thread {
    jfrc_ref ref; /* not held; 0 for a thread that the runtime does not know */
    uint64_t id;  /* the runtime's, for jfrc_threads_exclude() */
    bool is_excluded;
    bool is_carried;   /* it is a virtual thread, so the next event may be another's */
    const void *mount; /* then, if asked for and to be had: for is_still_mounted(), until the next question */
};

/* A runtime with a front end of its own, which then runs all recordings and writes the metadata. */
struct jfrc_controller {
    void (*on_chunk_full)(void);    /* on the thread jfrcore-tasks, so it may wait for the runtime */
    void (*bound_recordings)(void); /* likewise: holds them to jfrc_keeper_finished_bytes(). May be NULL */
    bool (*run_options)(const struct jfrc_options *options);
    void (*bind_types)(void); /* those of types.h that it does not know yet */
    /* These two are about the calling thread, inside an open event. */
    struct jfrc_controller_thread (*thread)(bool wants_mount);
    jfrc_ref (*stack)(void);
    /* Once that has given one. Empty unless the runtime runs on ordinary code, which can be unwound. */
    struct jfrc_code_range (*interpreter)(void);
    /* Signal-safe, and never enters the runtime. False when in doubt. */
    bool (*is_still_mounted)(const void *mount);
};

/* For jfrc_controller_install(). */
void jfrc_process_set_controller(const struct jfrc_controller *controller);

/* NULL if there is none. Signal-safe. */
const struct jfrc_controller *jfrc_process_controller(void);

/* What the host has said. Signal-safe. */
extern _Atomic bool jfrc_process_is_enabled, jfrc_process_is_disabled;

#endif
