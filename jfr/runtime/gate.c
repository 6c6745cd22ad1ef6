#include "jfr/runtime/gate.h"

#include <stdatomic.h>

#include "os/lock.h"
#include "os/log.h"
#include "os/thread.h"
#include "os/time.h"

/* Naps are counted, since a clock also runs while the whole process is stopped. */
enum {
    NAP_MS = 100,
    MAX_IDLE_NAPS = 50,
    MAX_NAPS = 600,
    LEAST_WORK_MS = 1, /* a thread that waits for a Java monitor wakes now and then */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_opened = PTHREAD_COND_INITIALIZER;
static _Atomic bool is_closed;
static _Thread_local bool is_opener;
static clockid_t opener_clock; /* good while the gate is closed */
static uint64_t work_ns;       /* its reading when the opener was last seen to work */
static bool is_stuck, is_overdue;

void jfrc_gate_close(void)
{
    is_opener = true;
    pthread_getcpuclockid(pthread_self(), &opener_clock);
    is_closed = true;
}

void jfrc_gate_open(void)
{
    jfrc_lock(&lock);
    is_closed = false;
    pthread_cond_broadcast(&has_opened);
    jfrc_unlock(&lock);
}

bool jfrc_gate_is_closed(void)
{
    return is_closed;
}

bool jfrc_gate_is_opener(void)
{
    return is_opener;
}

/* These two need the lock. */
static void nap(void)
{
    jfrc_wait_until(&has_opened, &lock, jfrc_monotonic_ns() + NAP_MS * JFRC_NS_PER_MS);
}

static void look_at_opener(void)
{
    uint64_t now_ns = jfrc_read_clock_ns(opener_clock);
    if (now_ns >= work_ns + LEAST_WORK_MS * JFRC_NS_PER_MS) {
        work_ns = now_ns;
        is_stuck = false;
    }
}

bool jfrc_gate_pass(void)
{
    if (!is_closed || is_opener)
        return true;
    jfrc_lock(&lock);
    uint64_t seen_ns = work_ns;
    for (int naps = 0, idle_naps = 0; is_closed; naps++, idle_naps++) {
        look_at_opener();
        idle_naps = work_ns == seen_ns ? idle_naps : 0;
        seen_ns = work_ns;
        is_stuck |= idle_naps == MAX_IDLE_NAPS;
        is_overdue |= naps == MAX_NAPS;
        if (is_stuck || is_overdue)
            break;
        nap();
    }
    bool is_open = !is_closed;
    jfrc_unlock(&lock);
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (!is_open && !atomic_flag_test_and_set(&has_warned)) /* no flusher would deliver it later */
        jfrc_log_last_words(
            "the start in the background is held up, perhaps by a lock of the application's. ",
            "The application goes on, and its events are lost until the recording has started");
    return is_open;
}

void jfrc_gate_outlast(void)
{
    jfrc_lock(&lock);
    for (int naps = 0; is_closed && naps < MAX_NAPS; naps++)
        nap();
    jfrc_unlock(&lock);
}

JFRC_AFTER_FORK(1)
{
    is_closed = false;
}
