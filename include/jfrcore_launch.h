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

    /* Signal-safe. */
    bool (*is_recorded)(void); /* a child of vfork() is not */
    void (*end)(int signal);   /* that the process dies of, or 0. Writes the file */
    void (*save)(void);        /* has the file written soon, and goes on */
    bool (*before_exec)(void); /* if it returns true, a failure is followed by the next */
    void (*on_failed_exec)(void);
    void (*on_handler_change)(void);     /* of SIGURG */
    void (*on_limit_change)(void);       /* of address space */
    bool (*must_change_ids_alone)(void); /* setuid() or its like is to be a plain system call */
};

/* Starts the recording that the environment asks for. NULL if there is none, or `version` is not ours. */
JFRC_API const struct jfrc_launch_hooks *jfrc_launch(const char *version);

#endif
