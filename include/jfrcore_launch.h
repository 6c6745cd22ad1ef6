/*
 * What libjfrcore-preload.so, which `jfrc record` puts into a program, calls in libjfrcore.so. The two are
 * always of one release, so this may change. Programs do not call it.
 */
#ifndef JFRCORE_LAUNCH_H
#define JFRCORE_LAUNCH_H

#include <stdbool.h>

#include "jfrcore_status.h"

struct jfrc_launch_hooks {
    bool (*is_own_thread)(void *(*run)(void *));
    void (*on_failed_exec)(void);

    /* Signal-safe. The first writes the file, and returns whether there was a recording. */
    bool (*end)(bool is_for_exec, int signal); /* that the process dies of, or 0 */
    void (*on_handler_change)(void);           /* of SIGURG */
    void (*on_limit_change)(void);             /* of address space */
};

/* Starts the recording that the environment asks for. NULL if there is none, or `version` is not ours. */
JFRC_API const struct jfrc_launch_hooks *jfrc_launch(const char *version);

#endif
