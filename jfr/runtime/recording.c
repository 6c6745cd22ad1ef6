#include "jfr/runtime/recording.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "jfr/blackbox/box.h"
#include "jfr/blackbox/keeper.h"
#include "jfr/runtime/destination.h"
#include "jfr/runtime/periodic.h"
#include "jfr/runtime/tasks.h"
#include "jfr/runtime/threads.h"
#include "jfr/runtime/types.h"
#include "jfr/trigger/triggers.h"
#include "os/file.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/private_file.h"
#include "os/thread.h"
#include "os/time.h"

struct jfrc_recording jfrc_recording = {.turnstile = PTHREAD_MUTEX_INITIALIZER,
                                        .lock = PTHREAD_MUTEX_INITIALIZER};
static struct jfrc_recording *const self = &jfrc_recording;
static _Thread_local bool is_dumping;

bool jfrc_recording_enter(void)
{
    jfrc_lock(&self->turnstile);
    jfrc_lock(&self->lock);
    jfrc_unlock(&self->turnstile);
    return self->exists;
}

enum jfrc_status jfrc_recording_leave(enum jfrc_status status)
{
    jfrc_unlock(&self->lock);
    return status;
}

enum jfrc_status jfrc_recording_fail_to_write(const char *path)
{
    jfrc_log(JFRC_LOG_ERROR, "cannot write %s: %s", path, strerror(errno));
    return JFRC_ERROR_IO;
}

bool jfrc_recording_switch_output(bool to_chunk)
{
    struct jfrc_stored_chunk *next = to_chunk ? jfrc_repository_prepare(&self->repository) : NULL;
    if (to_chunk && !next)
        return false;
    if (self->companion && jfrc_recorder_is_recording(self->recorder))
        self->companion->end_chunk();
    jfrc_keeper_note_chunk(next ? next->path : NULL);
    jfrc_recorder_set_output(self->recorder, next ? next->path : NULL);
    if (!next && !self->in_memory) /* around daemon() or exec(), which may fail */
        jfrc_pool_count_evictions(jfrc_recorder_pool(self->recorder));
    jfrc_repository_advance(&self->repository, jfrc_recorder_finished_chunk(self->recorder), next);
    snprintf(self->chunk_path, sizeof self->chunk_path, "%s", next && !self->in_memory ? next->path : "");
    self->flushed_ns = self->rotated_ns = jfrc_monotonic_ns();
    jfrc_threads_ask_again(); /* a thread has its present name in each new chunk */
    return true;
}

enum jfrc_status jfrc_recording_rotate(void)
{
    bool was_in_memory = !self->repository.open;
    if (!jfrc_recording_switch_output(true) ||
        (was_in_memory && !jfrc_recording_switch_output(!self->in_memory)))
        return jfrc_recording_fail_to_write("a new chunk");
    jfrc_repository_trim(&self->repository, self->max_bytes, self->max_age_ns);
    uint64_t wanted_bytes = self->repository.finished_bytes;
    if (jfrc_keeper_finished_bytes())
        jfrc_repository_trim(&self->repository, jfrc_keeper_finished_bytes(), 0);
    if (self->repository.finished_bytes < wanted_bytes)
        jfrc_keeper_note_shortening();
    return JFRC_OK;
}

enum jfrc_status jfrc_recording_begin(void)
{
    self->begin_ns = JFRC_NEVER;
    self->are_chunks_claimed = false;
    if (!jfrc_recording_switch_output(!self->in_memory))
        return jfrc_recording_fail_to_write("a new chunk");
    jfrc_types_offer_metadata();
    enum jfrc_status status = jfrc_recorder_begin(self->recorder);
    jfrc_types_set_recording(status == JFRC_OK);
    jfrc_periodic_allow(status == JFRC_OK);
    if (self->companion && status == JFRC_OK)
        self->companion->begin(&self->settings);
    return status;
}

/* Our threads end soon after this, but for a black box's, and the one that then watches over the process. */
void jfrc_recording_discard(bool keeps_files)
{
    if (self->companion)
        self->companion->end();
    jfrc_types_set_recording(false);
    jfrc_periodic_allow(false);
    jfrc_triggers_settle(true);
    jfrc_recorder_end(self->recorder);
    jfrc_recorder_set_output(self->recorder, NULL);
    jfrc_recorder_rest(self->recorder);
    if (keeps_files && self->repository.directory[0])
        jfrc_log(JFRC_LOG_WARNING, "the recording is in %s", self->repository.directory);
    jfrc_repository_close(&self->repository, keeps_files);
    self->path[0] = self->chunk_path[0] = '\0';
    self->written_count = 0;
    self->exists = self->is_file_handed_over = false;
    if (!jfrc_box_directory())
        jfrc_tasks_stop();
    jfrc_log_deliver();
}

bool jfrc_recording_has_strayed(const char *path, const struct stat *at_start)
{
    bool has = jfrc_destination_has_strayed(path, at_start);
    if (has)
        jfrc_log(JFRC_LOG_ERROR, "cannot write %s: %s", path,
                 errno ? strerror(errno) : "the program has given that descriptor to another file");
    return has;
}

static enum jfrc_status copy(const char *path, unsigned first_number, bool drops_lock, bool is_awaited)
{
    if (self->begin_ns != JFRC_NEVER) {
        jfrc_log(JFRC_LOG_ERROR, "cannot write the recording: its delay has not passed");
        return JFRC_ERROR_STATE;
    }
    enum jfrc_status status = jfrc_recording_rotate();
    if (status != JFRC_OK)
        return status;
    errno = EIO; /* if the disk has taken no chunk, of which the log has told */
    struct jfrc_stored_chunk **chunks =
        self->repository.finished_bytes ? jfrc_repository_hold(&self->repository, first_number) : NULL;
    if (!chunks)
        return jfrc_recording_fail_to_write(path);
    unsigned end_number = self->repository.made_count - (self->repository.open != NULL);
    if (drops_lock)
        jfrc_unlock(&self->lock);
    if (!(first_number ? jfrc_destination_extend(path, &self->known_file, chunks)
                       : jfrc_destination_write(path, chunks, is_awaited)))
        status = jfrc_recording_fail_to_write(path);
    if (drops_lock)
        jfrc_recording_enter();
    /* A dump during exit() may have replaced the file that is yet to be extended. */
    if (status == JFRC_OK &&
        (path == self->path || (self->written_count && jfrc_destination_is_same(path, self->path)))) {
        self->written_count = end_number;
        stat(self->path, &self->known_file);
    }
    jfrc_repository_release(&self->repository, chunks);
    return status;
}

enum jfrc_status jfrc_recording_dump(const char *path, const struct stat *at_start)
{
    if (at_start && jfrc_recording_has_strayed(path, at_start))
        return JFRC_ERROR_IO;
    jfrc_recording_abandon_dump();                  /* which exit() in a handler has interrupted */
    is_dumping = !jfrc_destination_is_stream(path); /* a pipe may never be read */
    self->dump_count += is_dumping;
    bool is_end_near = self->waiter_count > 0 || self->is_file_handed_over;
    enum jfrc_status status = copy(path, 0, !(is_dumping && is_end_near), is_dumping || at_start);
    self->is_unsaved &= status != JFRC_OK;
    jfrc_recording_abandon_dump();
    return status;
}

void jfrc_recording_abandon_dump(void)
{
    self->dump_count -= is_dumping;
    is_dumping = false;
}

void jfrc_recording_nap(uint64_t *left_ns, bool waits_for_disk)
{
    uint64_t before_ns = jfrc_monotonic_ns();
    jfrc_sleep_until(before_ns + JFRC_NS_PER_MS / 4);
    uint64_t slept_ns = jfrc_monotonic_ns() - before_ns;
    if (!waits_for_disk || !(jfrc_files_are_busy() || jfrc_destination_is_busy()))
        *left_ns -= slept_ns < *left_ns ? slept_ns : *left_ns;
}

void jfrc_recording_await_threads(void)
{
    for (uint64_t left_ns = JFRC_NS_PER_SECOND; left_ns > 0 && !jfrc_thread_is_ours() && !self->exists &&
                                                !jfrc_tasks_are_wanted() && jfrc_own_threads_linger();)
        jfrc_recording_nap(&left_ns, false);
}

void jfrc_recording_await_dumps(bool is_for_good)
{
    enum {
        STUCK_SECONDS = 2 /* less than exit() waits for the thread that may be here */
    };
    self->waiter_count++;
    /* exit() in a handler may have left a dump for good, on this thread or on one that waits for it. */
    for (uint64_t left_ns = is_for_good ? JFRC_NEVER : STUCK_SECONDS * JFRC_NS_PER_SECOND;
         self->dump_count > is_dumping && left_ns > 0;) {
        jfrc_unlock(&self->lock);
        jfrc_recording_nap(&left_ns, true);
        jfrc_recording_enter();
    }
    self->waiter_count -= !is_for_good;
    if (self->dump_count > is_dumping)
        jfrc_log(JFRC_LOG_WARNING, "a dump stands still, and may yet replace the file that is written now");
}

bool jfrc_recording_prepare_to_write(void)
{
    if (self->exists && self->path[0])
        jfrc_recording_await_dumps(false);
    return self->exists;
}

enum jfrc_status jfrc_recording_write(void)
{
    if (!self->path[0])
        return JFRC_OK;
    if (jfrc_recording_has_strayed(self->path, &self->known_file))
        return JFRC_ERROR_IO;
    /* Chunks are added only to the file as we have left it. */
    if (!self->is_file_handed_over &&
        (!jfrc_exists(self->path) || jfrc_destination_was_written(self->path, &self->known_file)))
        self->written_count = 0;
    if (self->shared_path && self->written_count == 0 && !self->shared_path->settle(self->path))
        return JFRC_OK;
    return self->path[0] ? copy(self->path, self->written_count, false, true) : JFRC_OK;
}

/* It goes on recording until the file is safe. Whatever is committed meanwhile came after the stop. */
enum jfrc_status jfrc_recording_stop(void)
{
    bool is_delayed = self->begin_ns != JFRC_NEVER;
    if (is_delayed && self->path[0])
        jfrc_log(JFRC_LOG_WARNING, "the recording is stopped within its delay, so %s is not written",
                 self->path);
    enum jfrc_status status = is_delayed ? JFRC_OK : jfrc_recording_write();
    self->end_ns = JFRC_NEVER;
    self->is_unsaved = status != JFRC_OK;
    if (status == JFRC_OK)
        jfrc_recording_discard(!is_delayed && atomic_exchange(&self->are_chunks_claimed, true));
    else
        self->path[0] = '\0';
    return status;
}
