#include "jfr/sampler/joining.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "jfr/runtime/destination.h"
#include "jfr/runtime/ending.h"
#include "jfr/runtime/periodic.h"
#include "jfr/runtime/recording.h"
#include "jfr/runtime/session.h"
#include "jfr/sampler/launch.h"
#include "os/fork.h"
#include "os/lock.h"
#include "os/log.h"

static _Atomic bool has_joined;
static char *_Atomic programs_path;
static char *_Atomic owed_path;   /* while a stop copies to it. If exit() takes it out, it is never freed */
static struct stat programs_file; /* that it led to, or zeroed */

static void leave_at_exit(void)
{
    char *path = atomic_exchange(&owed_path, NULL); /* of a stop that exit() has interrupted or overtaken */
    if (path && !jfrc_destination_is_stream(path) && !jfrc_holds_a_lock())
        jfrc_session_copy(path, &programs_file);
    else if (path)
        jfrc_log_last_words("exit() has interrupted jfrc_stop(), which may not finish writing ", path);
    jfrc_launch_leave(&(enum jfrc_status){JFRC_OK});
}

bool jfrc_launch_join(const char *path, enum jfrc_status *status)
{
    if (!jfrc_launch_has_recording(true) || atomic_exchange(&has_joined, true))
        return false;
    char whole[PATH_MAX];
    if (path && !jfrc_destination_resolve(path, whole, &programs_file)) {
        *status = jfrc_recording_fail_to_write(path);
    } else {
        programs_path = path ? strdup(whole) : NULL;
        *status = path && !atomic_load(&programs_path) ? JFRC_ERROR_MEMORY : JFRC_OK;
    }
    has_joined = *status == JFRC_OK;
    jfrc_ending_first_step = leave_at_exit;
    return true;
}

/* False if it has not joined. By itself, the program would get no more calls, so it may free their data. */
static bool part(void)
{
    bool was_joined = atomic_exchange(&has_joined, false);
    if (was_joined)
        jfrc_periodic_suspend(true);
    return was_joined;
}

bool jfrc_launch_leave(enum jfrc_status *status)
{
    if (!jfrc_launch_has_recording(false))
        return false;
    char *path = atomic_exchange(&programs_path, NULL);
    const struct stat file = path ? programs_file : (struct stat){0}; /* before the next one can join */
    bool is_noted = path && atomic_compare_exchange_strong(&owed_path, &(char *){NULL}, path);
    *status = !part() ? JFRC_ERROR_STATE : path ? jfrc_session_copy(path, &file) : JFRC_OK;
    if (!is_noted || atomic_compare_exchange_strong(&owed_path, &(char *){path}, NULL))
        free(path);
    return true;
}

/* The child of daemon() has the recording, and so the path too. */
static void forget_parent(void)
{
    if (jfrc_recording.exists)
        return;
    part();
    jfrc_keep_reachable(atomic_exchange(&programs_path, NULL));
    jfrc_keep_reachable(atomic_exchange(&owed_path, NULL));
}

/* After forks.c has handed that over. */
__attribute__((constructor(111))) static void watch_forks(void)
{
    jfrc_watch_forks(NULL, NULL, forget_parent);
}
