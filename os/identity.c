#include "os/identity.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/thread.h"
#include "os/time.h"

enum {
    COUNTING_MS = 100, /* our threads come and go, and then the count is off for a moment */
};

static _Atomic bool were_ours_left_out;

/* -1 if the thread has ended. */
static long rights_of(pid_t thread)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, thread};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, sets) != 0)
        return -1;
    return sets[0].effective & (1U << CAP_SETUID | 1U << CAP_SETGID);
}

static bool have_ours_other_rights(void)
{
    long callers = rights_of(0);
    for (size_t i = 0; i < JFRC_MAX_LISTED_THREADS; i++) {
        pid_t thread = jfrc_own_thread_id(i);
        long rights = thread ? rights_of(thread) : -1;
        if (rights >= 0 && rights != callers)
            return true;
    }
    return false;
}

bool jfrc_must_change_ids_alone(void)
{
    int saved_errno = errno;
    bool may_differ = were_ours_left_out || have_ours_other_rights(), must = false;
    for (int ms = 0; may_differ && !(must = jfrc_application_has_one_thread()) && ms < COUNTING_MS; ms++)
        jfrc_sleep_until(jfrc_monotonic_ns() + JFRC_NS_PER_MS);
    if (must)
        were_ours_left_out = true;
    errno = saved_errno;
    return must;
}

JFRC_AFTER_FORK(1)
{
    were_ours_left_out = false;
}
