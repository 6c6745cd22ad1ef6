#include "os/fork.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/lock.h"
#include "os/macros.h"
#include "os/thread.h"
#include "os/time.h"

static pthread_mutex_t locks[JFRC_LIBC_LOCK_COUNT] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
/* A signal handler may fork during a fork. Then the one that ends first lets go. */
static _Thread_local _Atomic bool is_held_for_fork[JFRC_LIBC_LOCK_COUNT];
/* While a fork has the lock. Its next handler may be waiting for a lock that our caller holds. */
static _Atomic uint64_t deadlines_ns[JFRC_LIBC_LOCK_COUNT];

/* Once a fork has waited in vain for the present holder, no other does. */
static _Atomic bool is_stuck[JFRC_LIBC_LOCK_COUNT];

bool jfrc_fork_hold_off(enum jfrc_libc_lock which)
{
    bool is_held_off = jfrc_lock_until_told(&locks[which], &deadlines_ns[which]);
    if (is_held_off && is_stuck[which])
        is_stuck[which] = false;
    return is_held_off;
}

void jfrc_fork_allow(enum jfrc_libc_lock which, bool is_held_off)
{
    if (is_held_off)
        jfrc_unlock(&locks[which]);
}

void jfrc_at_exit(void (*run)(void))
{
    sigset_t before;
    bool is_held_off = jfrc_fork_hold_off(JFRC_LIBC_OTHERS);
    jfrc_block_signals(&before);
    atexit(run);
    jfrc_set_signal_mask(&before, NULL);
    jfrc_fork_allow(JFRC_LIBC_OTHERS, is_held_off);
}

void jfrc_watch_forks(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    void *volatile first = malloc(1);
    free(first);
    pthread_atfork(before, in_parent, in_child);
}

void jfrc_keep_reachable(const void *memory)
{
    static const void *volatile kept[256]; /* enough for some twenty generations that all record */
    static _Atomic unsigned count;
    if (memory)
        kept[count++ % JFRC_COUNT(kept)] = memory;
}

/* Only a process with the id 1 needs it. The kernel clears it in any child, from Linux 4.14. */
static volatile bool *mark;

static void mark_process(void)
{
    if (getpid() != 1)
        return;
    int saved_errno = errno;
    bool *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) {
        *page = true;
        madvise(page, 1, MADV_WIPEONFORK);
    }
    mark = page == MAP_FAILED ? NULL : page;
    errno = saved_errno;
}

bool jfrc_is_this_process(pid_t id)
{
    return id == getpid() && (id != 1 || !mark || *mark);
}

static _Atomic unsigned ended_fork_counts[JFRC_LIBC_LOCK_COUNT]; /* of those that have held it */

/*
 * Not for ever: the holder may be this very thread, or be waiting for a lock that another fork handler has.
 * But forks that are merely ahead of us do not count against that.
 */
static bool take_for_fork(size_t which)
{
    for (;;) {
        unsigned count = ended_fork_counts[which];
        if (jfrc_lock_until(&locks[which], jfrc_monotonic_ns() + (is_stuck[which] ? 0 : JFRC_NS_PER_SECOND)))
            return true;
        if (count == ended_fork_counts[which])
            return false;
    }
}
static void before_fork(void)
{
    int saved_errno = errno; /* by which the parent of daemon() learns whether it has a child */
    for (size_t i = 0; i < JFRC_LIBC_LOCK_COUNT; i++) {
        if (is_held_for_fork[i])
            continue;
        is_held_for_fork[i] = take_for_fork(i);
        is_stuck[i] = !is_held_for_fork[i];
    }
    for (size_t i = 0; i < JFRC_LIBC_LOCK_COUNT; i++) {
        if (is_held_for_fork[i])
            deadlines_ns[i] = jfrc_monotonic_ns() + JFRC_NS_PER_SECOND;
    }
    errno = saved_errno;
}

static void after_fork_in_parent(void)
{
    for (size_t i = 0; i < JFRC_LIBC_LOCK_COUNT; i++) {
        if (atomic_exchange(&is_held_for_fork[i], false)) {
            ended_fork_counts[i]++;
            deadlines_ns[i] = 0;
            jfrc_unlock(&locks[i]);
        }
    }
}

static void after_fork_in_child(void)
{
    after_fork_in_parent();
    mark_process();
    for (size_t i = 0; i < JFRC_LIBC_LOCK_COUNT; i++) {
        locks[i] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        deadlines_ns[i] = 0;
        is_stuck[i] = false;
    }
}

__attribute__((constructor(101))) static void watch_forks(void)
{
    mark_process();
    jfrc_watch_forks(before_fork, after_fork_in_parent, after_fork_in_child);
}
