/* The state of the recording that jfrc_start() runs, and the steps that the files beside this make of it. */
#ifndef JFRC_RUNTIME_RECORDING_H
#define JFRC_RUNTIME_RECORDING_H

#include <pthread.h>
#include <sys/stat.h>

#include "jfr/runtime/repository.h"
#include "jfrcore.h"

/* A source of events that lives as long as the recording, and must be told. All is called under its lock. */
struct jfrc_companion {
    bool (*accepts)(const struct jfrc_recording_opts *opts); /* logs why not */
    void (*begin)(const struct jfrc_recording_opts *opts);
    void (*end_chunk)(void);
    void (*end)(void);
};

/* Under `jfrc record`, other processes may write to the recording's path before it does. */
struct jfrc_shared_path {
    bool (*is_taken)(const char *path); /* signal-safe */
    bool (*settle)(char *path);         /* may change it, before the file is made. False is for no file yet */
};

/* Written under its lock. A crash handler reads the paths without it, which is why they are arrays. */
struct jfrc_recording {
    pthread_mutex_t turnstile; /* its holder is next in line, or one dump after another would keep the lock */
    pthread_mutex_t lock;
    _Atomic bool exists;
    /* By whoever is first: a stop that deletes the chunks, or a crash dump that reads them. */
    _Atomic bool are_chunks_claimed;
    struct jfrc_recorder *recorder;
    struct jfrc_repository repository;
    struct jfrc_recording_opts settings;        /* of which the texts are gone */
    const struct jfrc_companion *companion;     /* or NULL */
    const struct jfrc_shared_path *shared_path; /* or NULL */
    bool in_memory;
    uint64_t max_bytes, max_age_ns;
    uint64_t begin_ns, end_ns; /* monotonic; JFRC_NEVER once it has begun, and if it has no end */
    uint64_t rotated_ns, flushed_ns;
    _Atomic unsigned dump_count; /* of those to regular files that are under way */
    unsigned waiter_count;       /* for those. Meanwhile no further dump drops the lock */
    unsigned written_count;      /* chunks with lower numbers are in the file already */
    bool is_file_handed_over;    /* to the later functions of exit(), so it is not made again */
    bool is_unsaved;             /* a stop has failed, and no dump has made up for it */
    char path[PATH_MAX];
    struct stat known_file; /* that the path led to at the start or after our last write, or zeroed */
    char chunk_path[PATH_MAX];
    char crash_path[32]; /* for one without a path, if its repository will not do */
};

extern struct jfrc_recording jfrc_recording __attribute__((visibility("hidden")));

/* Takes the lock, and says whether the recording exists. The second drops it, and passes `status` on. */
bool jfrc_recording_enter(void);
enum jfrc_status jfrc_recording_leave(enum jfrc_status status);

/* Logs errno, and gives JFRC_ERROR_IO. */
enum jfrc_status jfrc_recording_fail_to_write(const char *path);

/* jfrc_destination_has_strayed(), with an error in the log. */
bool jfrc_recording_has_strayed(const char *path, const struct stat *at_start);

/* Nobody is to wait for the calling thread's dump, if it has one under way. Signal-safe. */
void jfrc_recording_abandon_dump(void);

/* After a stop. The caller may need to be the only thread next, or be the last and so run the exit functions.
 */
void jfrc_recording_await_threads(void);

/* The rest need the lock. Those that fail log why. */
enum jfrc_status jfrc_recording_begin(void);

/* Finishes the open chunk, and writes to a new one or to memory. False, with errno, if nothing changed. */
bool jfrc_recording_switch_output(bool to_chunk);

/* After this, all that was committed before is in finished chunks. */
enum jfrc_status jfrc_recording_rotate(void);

/*
 * Drops the lock while it copies, so that a slow file holds up no rotation. The recording may stop meanwhile.
 * `at_start` is NULL, unless the path was given to jfrc_start(): then it is what that led to, or zeroed.
 */
enum jfrc_status jfrc_recording_dump(const char *path, const struct stat *at_start);

/* Sleeps a moment, which it takes from `left_ns` unless it is for the disk. Signal-safe. */
void jfrc_recording_nap(uint64_t *left_ns, bool waits_for_disk);

/*
 * Lets other threads finish their files: for the end of the process, and before a stop, whose file one of
 * them might replace. It may drop the lock meanwhile.
 */
void jfrc_recording_await_dumps(bool is_for_good);

/* That, if the recording has a file of its own. False if it does not exist afterwards. */
bool jfrc_recording_prepare_to_write(void);

/* Brings the recording's own file, if it has one, up to date. */
enum jfrc_status jfrc_recording_write(void);

/* That, and if it succeeds the next. On failure it has no file from then on. */
enum jfrc_status jfrc_recording_stop(void);
void jfrc_recording_discard(bool keeps_files);

#endif
