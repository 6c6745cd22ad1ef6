#include "jfr/blackbox/keeper.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/tidying.h"
#include "os/log.h"
#include "os/private_file.h"
#include "os/service.h"
#include "os/thread.h"
#include "os/time.h"

#define LEAST_CHUNK_BYTES (UINT64_C(1) << 20) /* a JVM fills a good part of this as each one begins */

enum {
    FIRST_ROUND_MS = 100, /* after our own start-up */
    LONGEST_START_SECONDS = 5,
    ROUND_SECONDS = 10,
    ROUNDS_AFTER_FAILURE = 60,
    CHUNKS_PER_SHARE = 4,
    NICENESS = 10,
};

static struct jfrc_recorder *_Atomic the_recorder;
static jfrc_excess_hook *_Atomic the_hook;
static _Atomic uint64_t asked_bytes, repository_bytes, due_ns;
static _Atomic bool has_chunks_inside, awaits_start;
static unsigned rounds_to_rest; /* the thread's */

uint64_t jfrc_keeper_chunk_bytes(void)
{
    uint64_t bytes = repository_bytes / CHUNKS_PER_SHARE;
    return !has_chunks_inside || !repository_bytes ? 0
           : bytes > LEAST_CHUNK_BYTES             ? bytes
                                                   : LEAST_CHUNK_BYTES;
}

uint64_t jfrc_keeper_finished_bytes(void)
{
    uint64_t all = repository_bytes, open = jfrc_keeper_chunk_bytes();
    return open && all > 2 * open ? all - open : open;
}

static void take_shares(const struct jfrc_shares *shares)
{
    if (shares->repository_bytes)
        repository_bytes = shares->repository_bytes;
    jfrc_recorder_limit_chunks(the_recorder, jfrc_keeper_chunk_bytes());
}

void jfrc_keeper_note_chunk(const char *path)
{
    if (!the_recorder || !path)
        return;
    has_chunks_inside = jfrc_box_holds(path);
    jfrc_recorder_limit_chunks(the_recorder, jfrc_keeper_chunk_bytes());
}

void jfrc_keeper_note_shortening(void)
{
    if (jfrc_box_note_shortening())
        jfrc_log(JFRC_LOG_WARNING,
                 "the recording keeps only its newest %" PRIu64 " MiB, so that %s stays within its size. "
                 "blackboxsize, a larger volume or a repository elsewhere gives it more",
                 jfrc_keeper_finished_bytes() >> 20, jfrc_box_directory());
}

struct round {
    struct jfrc_tidying tidying;
    bool is_in_excess;
};

/* The application is starting, and comes first. But a filter such as systemd's ~@resources kills for this. */
static void stand_back(void)
{
    id_t thread = (id_t)syscall(SYS_gettid);
    if (prctl(PR_GET_SECCOMP) <= 0 && getpriority(PRIO_PROCESS, thread) < NICENESS)
        setpriority(PRIO_PROCESS, thread, NICENESS);
}

static bool run_round(void *context)
{
    struct round *round = context;
    stand_back();
    jfrc_tidy_all(&round->tidying, rounds_to_rest == 0);
    round->is_in_excess = jfrc_box_chunk_bytes(jfrc_box_path()) > round->tidying.shares.repository_bytes;
    return true;
}

static uint64_t work(void)
{
    if (jfrc_monotonic_ns() < due_ns)
        return due_ns;
    due_ns = jfrc_monotonic_ns() + ROUND_SECONDS * JFRC_NS_PER_SECOND;
    jfrc_box_note_alive();
    jfrc_box_tell_if_deleted();
    struct round round = {.tidying = {.directory = jfrc_box_directory(), .asked_bytes = asked_bytes}};
    jfrc_with_private_files(run_round, &round);
    jfrc_tidy_finish(&round.tidying);
    take_shares(&round.tidying.shares);
    rounds_to_rest = round.tidying.has_failed ? ROUNDS_AFTER_FAILURE : rounds_to_rest - (rounds_to_rest > 0);
    if (round.tidying.is_unfinished)
        due_ns = 0;
    if (round.is_in_excess)
        the_hook();
    return due_ns;
}

static struct jfrc_service service = JFRC_SERVICE("jfrcore-boxes", work);

enum jfrc_status jfrc_keeper_start(struct jfrc_recorder *recorder, const char *directory,
                                   uint64_t bound_bytes, jfrc_excess_hook *on_excess)
{
    struct jfrc_shares shares = {0};
    bound_bytes = bound_bytes ? bound_bytes : asked_bytes;
    enum jfrc_status status = jfrc_box_open(recorder, directory, bound_bytes, &shares);
    if (status)
        return status;
    if (bound_bytes && shares.bound_bytes > bound_bytes)
        jfrc_log(JFRC_LOG_WARNING,
                 "blackboxsize is too small for the running processes' boxes, so %s may take %" PRIu64 " MiB",
                 jfrc_box_directory(), shares.bound_bytes >> 20);
    asked_bytes = bound_bytes;
    the_hook = on_excess;
    the_recorder = recorder;
    take_shares(&shares);
    due_ns = jfrc_monotonic_ns() + LONGEST_START_SECONDS * JFRC_NS_PER_SECOND;
    awaits_start = true;
    if (jfrc_service_start(&service))
        jfrc_files_keep_nursery(true);
    else
        jfrc_log(JFRC_LOG_WARNING, "cannot start a thread, so dead boxes in %s stay as they are",
                 jfrc_box_directory());
    jfrc_service_wake(&service);
    return JFRC_OK;
}

void jfrc_keeper_note_started(void)
{
    if (atomic_exchange(&awaits_start, false)) {
        due_ns = jfrc_monotonic_ns() + FIRST_ROUND_MS * JFRC_NS_PER_MS;
        jfrc_service_wake(&service);
    }
}

uint64_t jfrc_keeper_bound(void)
{
    return asked_bytes;
}

JFRC_AFTER_FORK(2)
{
    asked_bytes = 0;
    jfrc_service_forget(&service);
    the_recorder = NULL;
    has_chunks_inside = false;
}
