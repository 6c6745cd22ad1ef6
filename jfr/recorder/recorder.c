#include "jfr/recorder/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "buffers/epoch.h"
#include "jfr/recorder/chunk_writer.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/thread.h"
#include "os/time.h"

#define KIB(n) ((uint64_t)(n) << 10)
#define MIB(n) ((uint64_t)(n) << 20)
#define GIB(n) ((uint64_t)(n) << 30)

#define REGION_BYTES GIB(16)      /* of address space */
#define KEPT_REGION_BYTES MIB(64) /* since a limit may be raised again, and the region cannot */
#define CONSTANTS_BYTES GIB(1)
#define REMINDER_BYTES MIB(1)
#define FILE_EXTRA_BYTES MIB(6) /* reserved at first, for thread buffers, constants and metadata */
/* A full cache retires this much at once, which is no reason to drop every retained event. */
#define RETIRED_EXTRA_BYTES MIB(64)

static const struct size_range {
    const char *name;
    uint64_t least, initial, most;
} size_ranges[JFRC_SIZE_SETTING_COUNT] = {
    [JFRC_SIZE_CHUNK_BYTES] = {"maxchunksize", 1, MIB(12), INT64_MAX},
    [JFRC_SIZE_THREAD_BUFFER_BYTES] = {"threadbuffersize", 256, KIB(8), MIB(64)},
    [JFRC_SIZE_MEMORY_BYTES] = {"memorysize", KIB(16), MIB(10), GIB(8)},
    [JFRC_SIZE_GLOBAL_BUFFER_BYTES] = {"globalbuffersize", KIB(4), KIB(512), GIB(2)},
    [JFRC_SIZE_GLOBAL_BUFFER_COUNT] = {"numglobalbuffers", 2, 20, MIB(2)},
};

struct jfrc_recorder {
    struct jfrc_region *region;
    struct jfrc_pool *pool;
    struct jfrc_constants *constants;
    struct jfrc_metadata metadata;
    jfrc_chunk_full_hook *on_chunk_full;

    pthread_mutex_t sizes_lock;
    _Atomic uint64_t sizes[JFRC_SIZE_SETTING_COUNT];
    _Atomic uint64_t chunk_limit_bytes;

    /* Written under `lock`, read by anyone. */
    _Atomic bool recording;
    _Atomic bool should_rotate;
    _Atomic uint64_t boundary_ns;
    _Atomic uint8_t boundary_parity;

    pthread_mutex_t turnstile;
    pthread_mutex_t lock; /* its holder is the pool's consumer; guards the rest */
    struct jfrc_journal journal;
    struct jfrc_chunk_writer *writer;
    char *path; /* while recording, that of the open chunk; NULL for memory */
    struct jfrc_moment boundary;
    uint64_t reminder_bytes; /* at this size, rotation is asked for again */
    uint64_t epoch_due_ns;
    bool is_final;
    pthread_t flusher;
    bool has_flusher;
    bool flusher_must_exit;
    bool has_told_file_error;
};

/* A busy flusher would retake a plain mutex for ever. Whoever waits holds the turnstile, and so is next. */
static void lock(struct jfrc_recorder *recorder)
{
    jfrc_lock(&recorder->turnstile);
    jfrc_lock(&recorder->lock);
    jfrc_unlock(&recorder->turnstile);
}

static void unlock(struct jfrc_recorder *recorder)
{
    jfrc_unlock(&recorder->lock);
}

static bool has_chunk(const struct jfrc_recorder *recorder)
{
    return recorder->recording && recorder->path;
}

static struct jfrc_pool_sizes pool_sizes(const struct jfrc_recorder *recorder)
{
    return (struct jfrc_pool_sizes){.thread_bytes = recorder->sizes[JFRC_SIZE_THREAD_BUFFER_BYTES],
                                    .batch_bytes = recorder->sizes[JFRC_SIZE_GLOBAL_BUFFER_BYTES],
                                    .memory_bytes = recorder->sizes[JFRC_SIZE_MEMORY_BYTES]};
}

/* Under `ulimit -v`, address space is the application's too. */
static size_t region_bytes(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 32 < REGION_BYTES)
        return limit.rlim_cur / 32;
    return REGION_BYTES;
}

struct jfrc_recorder *jfrc_recorder_create(jfrc_chunk_full_hook *on_chunk_full)
{
    struct jfrc_recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder)
        return NULL;
    recorder->on_chunk_full = on_chunk_full;
    pthread_mutex_init(&recorder->sizes_lock, NULL);
    pthread_mutex_init(&recorder->turnstile, NULL);
    pthread_mutex_init(&recorder->lock, NULL);
    for (size_t i = 0; i < JFRC_SIZE_SETTING_COUNT; i++)
        atomic_init(&recorder->sizes[i], size_ranges[i].initial);

    size_t limit_bytes = region_bytes();
    recorder->metadata.region = recorder->region = jfrc_region_create(limit_bytes);
    if (recorder->region)
        recorder->pool = jfrc_pool_create(recorder->region, pool_sizes(recorder));
    if (recorder->pool)
        recorder->constants =
            jfrc_constants_create(recorder->region, recorder->pool,
                                  limit_bytes / 2 < CONSTANTS_BYTES ? limit_bytes / 2 : CONSTANTS_BYTES);
    if (recorder->constants && jfrc_journal_open(&recorder->journal, recorder->region))
        recorder->writer = jfrc_chunk_writer_create(recorder->pool, recorder->constants, &recorder->metadata,
                                                    &recorder->journal);
    if (!recorder->writer) {
        jfrc_recorder_destroy(recorder);
        return NULL;
    }
    return recorder;
}

void jfrc_recorder_destroy(struct jfrc_recorder *recorder)
{
    if (!recorder)
        return;
    if (recorder->has_flusher) {
        jfrc_recorder_end(recorder);
        jfrc_recorder_rest(recorder);
    }
    jfrc_chunk_writer_destroy(recorder->writer);
    jfrc_metadata_free(&recorder->metadata);
    jfrc_constants_destroy(recorder->constants);
    jfrc_pool_destroy(recorder->pool);
    jfrc_region_destroy(recorder->region);
    pthread_mutex_destroy(&recorder->lock);
    pthread_mutex_destroy(&recorder->turnstile);
    pthread_mutex_destroy(&recorder->sizes_lock);
    free(recorder->path);
    free(recorder);
}

void jfrc_recorder_abandon(struct jfrc_recorder *recorder)
{
    jfrc_chunk_writer_abandon(recorder->writer);
    jfrc_constants_abandon(recorder->constants);
    jfrc_region_abandon(recorder->region);
}

void jfrc_recorder_fit_address_space(struct jfrc_recorder *recorder)
{
    size_t bytes = region_bytes();
    jfrc_region_shorten(recorder->region, bytes > KEPT_REGION_BYTES ? bytes : KEPT_REGION_BYTES);
}

struct jfrc_pool *jfrc_recorder_pool(struct jfrc_recorder *recorder)
{
    return recorder->pool;
}

struct jfrc_constants *jfrc_recorder_constants(struct jfrc_recorder *recorder)
{
    return recorder->constants;
}

struct jfrc_region *jfrc_recorder_region(struct jfrc_recorder *recorder)
{
    return recorder->region;
}

uint64_t jfrc_recorder_file_bytes(const struct jfrc_recorder *recorder)
{
    return recorder->sizes[JFRC_SIZE_MEMORY_BYTES] + FILE_EXTRA_BYTES;
}

int jfrc_recorder_move_to_file(struct jfrc_recorder *recorder, const struct jfrc_file *file)
{
    lock(recorder);
    int error = recorder->recording
                    ? EBUSY
                    : jfrc_pool_move_to_file(recorder->pool, file, jfrc_recorder_file_bytes(recorder));
    unlock(recorder);
    return error;
}

uint64_t jfrc_recorder_initial_size(enum jfrc_size_setting setting)
{
    return size_ranges[setting].initial;
}

static uint64_t within_range(enum jfrc_size_setting setting, uint64_t value)
{
    const struct size_range *range = &size_ranges[setting];
    return value < range->least ? range->least : value > range->most ? range->most : value;
}

void jfrc_recorder_set_size(struct jfrc_recorder *recorder, enum jfrc_size_setting setting, uint64_t value)
{
    uint64_t accepted = within_range(setting, value);
    if (accepted != value)
        jfrc_log(JFRC_LOG_WARNING, "%s=%" PRIu64 " is out of range; using %" PRIu64,
                 size_ranges[setting].name, value, accepted);

    jfrc_lock(&recorder->sizes_lock);
    _Atomic uint64_t *sizes = recorder->sizes;
    sizes[setting] = accepted;
    if (setting == JFRC_SIZE_GLOBAL_BUFFER_BYTES || setting == JFRC_SIZE_GLOBAL_BUFFER_COUNT)
        sizes[JFRC_SIZE_MEMORY_BYTES] =
            within_range(JFRC_SIZE_MEMORY_BYTES,
                         sizes[JFRC_SIZE_GLOBAL_BUFFER_BYTES] * sizes[JFRC_SIZE_GLOBAL_BUFFER_COUNT]);
    jfrc_pool_resize(recorder->pool, pool_sizes(recorder));
    jfrc_unlock(&recorder->sizes_lock);
}

void jfrc_recorder_inherit_buffer_sizes(struct jfrc_recorder *recorder, const struct jfrc_recorder *parents)
{
    jfrc_recorder_set_size(recorder, JFRC_SIZE_GLOBAL_BUFFER_BYTES,
                           parents->sizes[JFRC_SIZE_GLOBAL_BUFFER_BYTES]);
    jfrc_recorder_set_size(recorder, JFRC_SIZE_THREAD_BUFFER_BYTES,
                           parents->sizes[JFRC_SIZE_THREAD_BUFFER_BYTES]);
}

void jfrc_recorder_limit_chunks(struct jfrc_recorder *recorder, uint64_t bytes)
{
    recorder->chunk_limit_bytes = bytes;
}

void jfrc_recorder_set_watcher(struct jfrc_recorder *recorder, jfrc_event_watcher *watcher)
{
    lock(recorder);
    jfrc_chunk_writer_set_watcher(recorder->writer, watcher);
    unlock(recorder);
}

static void consume(struct jfrc_recorder *recorder)
{
    if (has_chunk(recorder))
        jfrc_chunk_writer_drain(recorder->writer);
    else if (recorder->recording)
        jfrc_chunk_writer_show_retained(recorder->writer);
}

void jfrc_recorder_pause(struct jfrc_recorder *recorder, void (*look)(void *context), void *context)
{
    lock(recorder);
    if (has_chunk(recorder))
        jfrc_pool_collect(recorder->pool);
    consume(recorder);
    look(context);
    unlock(recorder);
}

enum jfrc_status jfrc_recorder_set_metadata(struct jfrc_recorder *recorder, const uint8_t *descriptor,
                                            size_t size, bool pools_strings)
{
    return jfrc_metadata_offer(&recorder->metadata, descriptor, size, pools_strings) ? JFRC_OK
                                                                                     : JFRC_ERROR_MEMORY;
}

/*
 * True when the open chunk is found cut off or too large, and again as it grows on. The front end misses a
 * call that comes while it is busy, and by its next look a chunk could be larger than the whole recording may
 * be.
 */
static bool check_chunk_size(struct jfrc_recorder *recorder)
{
    uint64_t bytes = jfrc_chunk_writer_bytes(recorder->writer);
    uint64_t full_bytes = recorder->sizes[JFRC_SIZE_CHUNK_BYTES], limit_bytes = recorder->chunk_limit_bytes;
    if (limit_bytes && limit_bytes < full_bytes)
        full_bytes = limit_bytes;
    if (jfrc_chunk_writer_is_cut_off(recorder->writer))
        full_bytes = 0;
    if (bytes <= (recorder->should_rotate ? recorder->reminder_bytes : full_bytes))
        return false;
    recorder->reminder_bytes = bytes + REMINDER_BYTES;
    recorder->should_rotate = true;
    return true;
}

static void tell_file_error(struct jfrc_recorder *recorder)
{
    int error = jfrc_region_file_error(recorder->region);
    if (error && !recorder->has_told_file_error)
        jfrc_log(JFRC_LOG_ERROR,
                 "the black box cannot grow: %s. Events that find no room are dropped, and counted",
                 strerror(error));
    recorder->has_told_file_error = error != 0;
}

/* Returns when the next epoch is due. */
static uint64_t advance_epoch(struct jfrc_recorder *recorder)
{
    if (jfrc_monotonic_ns() < recorder->epoch_due_ns) /* another thread has just done it */
        return recorder->epoch_due_ns;
    jfrc_recorder_fit_address_space(recorder);
    /* Retained events keep their constants alive, and a small event may have a large stack. */
    if (!recorder->path)
        jfrc_pool_evict_before(
            recorder->pool,
            jfrc_constants_epoch_to_fit(recorder->constants,
                                        recorder->sizes[JFRC_SIZE_MEMORY_BYTES] + RETIRED_EXTRA_BYTES));
    uint64_t in_pool = jfrc_epoch_advance(recorder->pool);
    uint64_t in_file = jfrc_chunk_writer_oldest_epoch(recorder->writer);
    size_t retired_count = jfrc_constants_reclaim(recorder->constants, in_pool < in_file ? in_pool : in_file);
    recorder->epoch_due_ns = jfrc_monotonic_ns() + JFRC_EPOCH_MS * JFRC_NS_PER_MS;
    return recorder->recording || retired_count > 0 ? recorder->epoch_due_ns : JFRC_NEVER;
}

void jfrc_recorder_reclaim_if_idle(struct jfrc_recorder *recorder)
{
    if (recorder->recording || !jfrc_lock_until(&recorder->lock, 0))
        return;
    if (!recorder->recording)
        advance_epoch(recorder);
    unlock(recorder);
}

static void *run_flusher(void *context)
{
    struct jfrc_recorder *recorder = context;
    for (uint64_t epoch_due_ns = JFRC_NEVER;;) {
        jfrc_pool_wait(recorder->pool, epoch_due_ns);
        uint64_t now_ns = jfrc_monotonic_ns();
        if (epoch_due_ns == JFRC_NEVER)
            epoch_due_ns = now_ns + JFRC_EPOCH_MS * JFRC_NS_PER_MS;

        lock(recorder);
        if (now_ns >= epoch_due_ns) {
            tell_file_error(recorder);
            epoch_due_ns = advance_epoch(recorder);
        }
        consume(recorder);
        bool chunk_is_full = check_chunk_size(recorder);
        bool must_exit = recorder->flusher_must_exit;
        unlock(recorder);
        jfrc_log_deliver();
        if (must_exit)
            return NULL;
        if (chunk_is_full && recorder->on_chunk_full)
            recorder->on_chunk_full();
    }
}

static bool start_flusher(struct jfrc_recorder *recorder)
{
    if (recorder->has_flusher)
        return true;
    int error = jfrc_start_thread(&recorder->flusher, "jfrcore-flush", run_flusher, recorder);
    if (error) {
        jfrc_log(JFRC_LOG_ERROR, "cannot start the flusher thread, so nothing is recorded: %s",
                 strerror(error));
        return false;
    }
    return recorder->has_flusher = true;
}

static void set_boundary(struct jfrc_recorder *recorder, struct jfrc_moment moment)
{
    recorder->boundary = moment;
    recorder->boundary_ns = moment.wall_ns;
    atomic_fetch_xor(&recorder->boundary_parity, 1);

    struct jfrc_progress *progress = &recorder->journal.progress;
    progress->start_ns = moment.wall_ns;
    progress->start_ticks = moment.ticks;
    progress->ticks_per_second = jfrc_clock_ticks_per_second();
    progress->chunk_bytes = 0;
    jfrc_journal_save(&recorder->journal);
}

static void set_recording(struct jfrc_recorder *recorder, bool recording)
{
    recorder->journal.progress.is_recording = recording;
    jfrc_journal_save(&recorder->journal);
    recorder->recording = recording;
}

static void open_output(struct jfrc_recorder *recorder)
{
    jfrc_pool_set_mode(recorder->pool, recorder->path ? JFRC_POOL_DRAIN : JFRC_POOL_RETAIN);
    if (recorder->path)
        jfrc_chunk_writer_open(recorder->writer, recorder->path, recorder->boundary);
}

static void close_output(struct jfrc_recorder *recorder)
{
    if (has_chunk(recorder))
        set_boundary(recorder, jfrc_chunk_writer_close(recorder->writer, recorder->is_final));
    recorder->is_final = false;
    recorder->should_rotate = false;
    free(recorder->path);
    recorder->path = NULL;
}

enum jfrc_status jfrc_recorder_set_output(struct jfrc_recorder *recorder, const char *path)
{
    char *copy = path ? strdup(path) : NULL;
    if (path && !copy)
        jfrc_log(JFRC_LOG_ERROR, "out of memory: until the next chunk, only the newest events are kept");
    lock(recorder);
    close_output(recorder);
    recorder->path = copy;
    if (recorder->recording)
        open_output(recorder);
    unlock(recorder);
    return path && !copy ? JFRC_ERROR_MEMORY : JFRC_OK;
}

enum jfrc_status jfrc_recorder_begin(struct jfrc_recorder *recorder)
{
    lock(recorder);
    if (!recorder->recording && start_flusher(recorder)) {
        struct jfrc_moment now = jfrc_clock_now();
        if (now.wall_ns <= recorder->boundary.wall_ns) /* streams go by start times, which must rise */
            now.wall_ns = recorder->boundary.wall_ns + 1;
        set_boundary(recorder, now);
        open_output(recorder);
        set_recording(recorder, true);
    }
    enum jfrc_status status = recorder->recording ? JFRC_OK : JFRC_ERROR_IO;
    unlock(recorder);
    return status;
}

void jfrc_recorder_end(struct jfrc_recorder *recorder)
{
    lock(recorder);
    if (recorder->recording) {
        close_output(recorder);
        set_recording(recorder, false);
        jfrc_pool_set_mode(recorder->pool, JFRC_POOL_OFF);
    }
    unlock(recorder);
}

void jfrc_recorder_rest(struct jfrc_recorder *recorder)
{
    lock(recorder);
    bool must_exit = recorder->flusher_must_exit = recorder->has_flusher;
    unlock(recorder);
    if (!must_exit)
        return;
    jfrc_pool_wake(recorder->pool);
    jfrc_join_thread(recorder->flusher);
    lock(recorder);
    recorder->has_flusher = recorder->flusher_must_exit = false;
    unlock(recorder);
}

struct jfrc_finished_chunk jfrc_recorder_finished_chunk(struct jfrc_recorder *recorder)
{
    lock(recorder);
    struct jfrc_finished_chunk finished = jfrc_chunk_writer_finished(recorder->writer);
    unlock(recorder);
    return finished;
}

void jfrc_recorder_flush(struct jfrc_recorder *recorder)
{
    lock(recorder);
    if (has_chunk(recorder))
        jfrc_chunk_writer_flush(recorder->writer);
    unlock(recorder);
}

void jfrc_recorder_mark_final(struct jfrc_recorder *recorder)
{
    lock(recorder);
    recorder->is_final = has_chunk(recorder);
    unlock(recorder);
}

bool jfrc_recorder_is_recording(const struct jfrc_recorder *recorder)
{
    return recorder->recording;
}

bool jfrc_recorder_should_rotate(const struct jfrc_recorder *recorder)
{
    return recorder->should_rotate;
}

uint64_t jfrc_recorder_boundary_ns(const struct jfrc_recorder *recorder)
{
    return recorder->boundary_ns;
}

const _Atomic uint8_t *jfrc_recorder_boundary_parity(const struct jfrc_recorder *recorder)
{
    return &recorder->boundary_parity;
}
