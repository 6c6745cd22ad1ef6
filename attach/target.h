/* What /proc tells of the process to attach to. A call that fails sets the thread's last error. */
#ifndef JFRC_ATTACH_TARGET_H
#define JFRC_ATTACH_TARGET_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct jfrc_target {
    pid_t pid;
    pid_t own_pid; /* in its namespace */
    uid_t user;
    bool has_jfrcore;     /* mapped already */
    bool hides_libraries; /* so it may have ours, if that has never recorded */
    bool catches_quit;
    char library[PATH_MAX];  /* the path of its jfrcore, if that has the usual name; or all zeros */
    char counters[PATH_MAX]; /* the path of its hsperfdata file, or all zeros */

    /* Open folders. `proc` stays with this process even if its id is used again. */
    int proc, root, tmp;
};

/* Fails unless it is a running HotSpot JVM that we may attach to. Close it whatever the result. */
bool jfrc_target_open(struct jfrc_target *target, pid_t pid);
void jfrc_target_close(struct jfrc_target *target);

/* Looks again, and fails if it has ended or is stopped. */
bool jfrc_target_refresh(struct jfrc_target *target);

/* The kernel keeps 15 bytes of a name. */
bool jfrc_target_has_thread(const struct jfrc_target *target, const char *name);

bool jfrc_target_has_attach_disabled(const struct jfrc_target *target);

#endif
