/* The recording that jfrc_start() runs. */
#ifndef JFRC_RUNTIME_SESSION_H
#define JFRC_RUNTIME_SESSION_H

#include <sys/stat.h>

#include "jfrcore.h"

/* When a recording from the command line starts and stops by itself. 0 is at once, and never. */
struct jfrc_schedule {
    uint64_t delay_ns, duration_ns;
    const struct jfrc_companion *companion; /* these two are as in recording.h */
    const struct jfrc_shared_path *shared_path;
};

enum jfrc_status jfrc_session_start(const struct jfrc_recording_opts *opts, struct jfrc_schedule schedule);

/* On the application's thread and under no lock, before one of ours may start a recording. */
void jfrc_session_warm_up(void);

/* As jfrc_rotate(), jfrc_dump() and jfrc_stop(). */
enum jfrc_status jfrc_session_rotate(void);
enum jfrc_status jfrc_session_dump(const char *pattern);
enum jfrc_status jfrc_session_stop(void);

/* jfrc_recording_dump(), for a caller that holds no lock. */
enum jfrc_status jfrc_session_copy(const char *path, const struct stat *at_start);

/* Refuses all later recordings, since a controller runs them. False if one is running. */
bool jfrc_session_retire(void);

#endif
