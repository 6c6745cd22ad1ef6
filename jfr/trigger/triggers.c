#include "jfr/trigger/triggers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/keeper.h"
#include "jfr/blackbox/saving.h"
#include "jfr/blackbox/tidying.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/private_file.h"
#include "os/service.h"
#include "os/thread.h"
#include "os/time.h"

enum {
    IDLE_WARNING_SECONDS = 60,
    REST_FACTOR = 10, /* of the processor time that a saving took */
    TRIES = 3,
};

static struct jfrc_recorder *_Atomic the_recorder; /* NULL without triggers */
static _Atomic uint64_t lag_ns, warning_due_ns;

static pthread_mutex_t lock =
    PTHREAD_MUTEX_INITIALIZER; /* held for a saving. It comes before the recorder's */
static struct jfrc_triggers the_triggers;
static unsigned saved_count;

struct window {
    struct jfrc_hit hit;
    bool has_hit;
    struct jfrc_snapshot snapshot;
    char path[PATH_MAX];
    struct jfrc_saving saving;
    struct jfrc_tidying tidying;
    int error;
    uint64_t cpu_ns;
};

/* A writer may merge free blocks under the walk, and then a second one does better. */
static bool read_box(void *context)
{
    struct window *window = context;
    struct jfrc_box_head head;
    struct jfrc_file held;
    int fd = jfrc_file_hold(&held, jfrc_open(jfrc_box_path(), O_RDONLY | O_NONBLOCK, 0));
    window->error = fd < 0 ? errno : 0;
    for (int tries = 0; !window->error && tries < TRIES && (tries == 0 || window->snapshot.is_torn);
         tries++) {
        jfrc_snapshot_free(&window->snapshot);
        jfrc_box_read_head(fd, &head);
        head.is_running = true;
        window->error = head.kind != JFRC_HEAD_VALID                  ? EIO
                        : jfrc_box_read(fd, &head, &window->snapshot) ? 0
                                                                      : errno;
        window->saving.life = head.life;
    }
    jfrc_file_close(&held);
    return true;
}

/* The flusher stands still, so each event is either in the box or in the chunk. */
static void take_snapshot(void *context)
{
    struct window *window = context;
    window->has_hit = jfrc_watch_hit(&window->hit, true);
    if (window->has_hit)
        jfrc_with_private_files(read_box, window);
}

static uint64_t ns_of(uint64_t ticks, const struct jfrc_progress *clock)
{
    return (uint64_t)((__int128)(int64_t)ticks * (__int128)JFRC_NS_PER_SECOND / clock->ticks_per_second);
}

static bool write_window(void *context)
{
    struct window *window = context;
    struct jfrc_saving *saving = &window->saving;
    uint64_t began_ns = jfrc_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    window->error = jfrc_tidy_survey(&window->tidying) ? 0 : errno;
    saving->most_bytes = window->tidying.shares.window_bytes;
    if (!window->error)
        window->error = jfrc_save(saving);
    jfrc_tidy_saved(&window->tidying);
    window->cpu_ns = jfrc_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
    return true;
}

static void describe(struct window *window)
{
    const struct jfrc_progress *clock = &window->snapshot.progress;
    struct jfrc_saving *saving = &window->saving;
    char ending[32];
    snprintf(ending, sizeof ending, JFRC_WINDOW_INFIX "%u" JFRC_PACKED_SUFFIX, ++saved_count);
    saving->path = jfrc_sibling(window->path, jfrc_box_path(), ending);
    saving->box_path = jfrc_box_path();
    saving->snapshot = &window->snapshot;
    uint64_t start_ns = clock->start_ns + ns_of(window->hit.earliest_ticks - clock->start_ticks, clock);
    saving->since_ns = start_ns > the_triggers.window_ns ? start_ns - the_triggers.window_ns : 0;

    struct jfrc_life_record *life = &saving->life;
    life->trigger_end_ns = clock->start_ns + ns_of(window->hit.end_ticks - clock->start_ticks, clock);
    life->trigger_duration_ns = ns_of(window->hit.duration_ticks, clock);
    snprintf(life->trigger_type, sizeof life->trigger_type, "%s", window->hit.type);
    if (window->snapshot.is_torn)
        jfrc_life_add_loss(life, "the box changed too fast to be read whole");
}

static void save_if_hit(struct jfrc_recorder *recorder)
{
    struct window window = {
        .tidying = {.directory = jfrc_box_directory(), .asked_bytes = jfrc_keeper_bound()}};
    jfrc_lock(&lock);
    jfrc_recorder_pause(recorder, take_snapshot, &window);
    if (window.has_hit && !window.error && !window.snapshot.progress.ticks_per_second)
        window.error = EIO;
    if (window.has_hit && !window.error) {
        describe(&window);
        jfrc_with_private_files(write_window, &window);
        jfrc_watch_rest_until(jfrc_clock_ticks() + (uint64_t)((double)(REST_FACTOR * window.cpu_ns) / 1e9 *
                                                              (double)jfrc_clock_ticks_per_second()));
    }
    jfrc_unlock(&lock);
    jfrc_snapshot_free(&window.snapshot);

    const struct jfrc_life_record *life = &window.saving.life;
    if (window.has_hit && window.error)
        jfrc_log(JFRC_LOG_ERROR, "a %s has fired a trigger, but the time before it cannot be saved: %s",
                 window.hit.type, strerror(window.error));
    else if (window.has_hit)
        jfrc_log(JFRC_LOG_WARNING, "a %s took %.1f ms, and the time before it is saved in %s%s%s",
                 window.hit.type, (double)life->trigger_duration_ns / 1e6, window.path,
                 life->loss[0] ? ", but " : "", life->loss);
    jfrc_tidy_finish(&window.tidying);
}

static uint64_t work(void)
{
    struct jfrc_hit hit;
    struct jfrc_recorder *recorder = the_recorder;
    if (recorder && jfrc_watch_hit(&hit, false)) {
        if (jfrc_monotonic_ns() < hit.found_ns + lag_ns)
            return hit.found_ns + lag_ns;
        save_if_hit(recorder);
    }
    if (jfrc_monotonic_ns() >= warning_due_ns) {
        jfrc_watch_tell_of_idle();
        warning_due_ns = jfrc_monotonic_ns() + IDLE_WARNING_SECONDS * JFRC_NS_PER_SECOND;
    }
    return warning_due_ns;
}

static struct jfrc_service service = JFRC_SERVICE("jfrcore-trigger", work);

static void wake(void)
{
    jfrc_service_wake(&service);
}

enum jfrc_status jfrc_triggers_set(struct jfrc_recorder *recorder, const struct jfrc_triggers *triggers)
{
    if (triggers->count == 0 && !the_recorder)
        return JFRC_OK;
    warning_due_ns = jfrc_monotonic_ns() + IDLE_WARNING_SECONDS * JFRC_NS_PER_SECOND;
    if (!jfrc_service_start(&service)) {
        jfrc_log(JFRC_LOG_ERROR, "cannot start the thread for triggers");
        return JFRC_ERROR_MEMORY;
    }
    jfrc_lock(&lock);
    the_triggers = *triggers;
    jfrc_watch_set(triggers, wake);
    jfrc_recorder_set_watcher(recorder, triggers->count ? jfrc_watch_events : NULL);
    the_recorder = triggers->count ? recorder : NULL;
    jfrc_unlock(&lock);
    return JFRC_OK;
}

void jfrc_triggers_resume(struct jfrc_recorder *recorder)
{
    struct jfrc_triggers triggers = the_triggers;
    jfrc_triggers_set(recorder, &triggers);
}

void jfrc_triggers_set_lag(uint64_t ns)
{
    lag_ns = ns;
}

void jfrc_triggers_settle(bool ends_recording)
{
    struct jfrc_recorder *recorder = the_recorder;
    if (recorder)
        save_if_hit(recorder);
    if (recorder && ends_recording)
        jfrc_watch_tell_of_idle();
}

JFRC_AFTER_FORK(2)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    jfrc_service_forget(&service);
    if (!the_recorder) /* they were a forebear's, and the child of daemon() would resume them */
        the_triggers.count = 0;
    the_recorder = NULL;
}
