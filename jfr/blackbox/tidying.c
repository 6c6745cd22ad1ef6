#include "jfr/blackbox/tidying.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jfr/blackbox/saving.h"
#include "os/file.h"
#include "os/log.h"
#include "os/private_file.h"
#include "os/time.h"

#define SPARE_BYTES (UINT64_C(2) << 20)         /* beside a new box, for its first chunk */
#define EMPTY_FILE_NS (60 * JFRC_NS_PER_SECOND) /* its maker may be about to lock or fill it */

enum {
    CLAIM_WAIT_MS = 2000,
    CLAIM_POLL_MS = 20,
};

__attribute__((format(printf, 3, 4))) static void say(struct jfrc_tidying *tidying, enum jfrc_log_level level,
                                                      const char *format, ...)
{
    char *text;
    va_list arguments;
    tidying->has_warning |= level == JFRC_LOG_WARNING;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) >= 0) {
        uint8_t *message = jfrc_bytes_extend(&tidying->messages, strlen(text) + 2);
        if (message)
            memcpy(mempcpy(message, &(uint8_t){(uint8_t)level}, 1), text, strlen(text) + 1);
        free(text);
    }
    va_end(arguments);
}

void jfrc_tidy_finish(struct jfrc_tidying *tidying)
{
    const char *messages = (const char *)tidying->messages.data;
    for (size_t at = 0; at < tidying->messages.size; at += strlen(messages + at + 1) + 2)
        jfrc_log((enum jfrc_log_level)messages[at], "%s", messages + at + 1);
    jfrc_bytes_free(&tidying->messages);
    jfrc_folder_free(&tidying->folder);
}

static bool survey(struct jfrc_tidying *tidying, bool is_quick)
{
    jfrc_folder_free(&tidying->folder);
    bool is_read = jfrc_folder_survey(&tidying->folder, tidying->directory,
                                      is_quick ? JFRC_SURVEY_SIZES : JFRC_SURVEY_OURS);
    tidying->shares = is_read ? jfrc_shares_of(&tidying->folder, tidying->asked_bytes, tidying->new_box_bytes)
                              : (struct jfrc_shares){0};
    return is_read;
}

bool jfrc_tidy_survey(struct jfrc_tidying *tidying)
{
    return survey(tidying, false);
}

bool jfrc_tidy_has_spare_volume(struct jfrc_tidying *tidying, uint64_t box_bytes)
{
    return survey(tidying, false) && tidying->folder.free_bytes >= box_bytes + SPARE_BYTES;
}

static bool is_spared(const struct jfrc_tidying *tidying, const char *path)
{
    return tidying->spared_path && strcmp(path, tidying->spared_path) == 0;
}

static void count_as_freed(struct jfrc_tidying *tidying, struct jfrc_entry *entry, uint64_t bytes)
{
    bytes = bytes < entry->bytes ? bytes : entry->bytes;
    entry->bytes -= bytes;
    tidying->folder.used_bytes -= bytes;
    tidying->folder.free_bytes += bytes;
}

static bool is_dead_box(const struct jfrc_entry *entry)
{
    return entry->kind == JFRC_ENTRY_BOX && jfrc_is_removable(entry);
}

/* For a box that is claimed. Its snapshot says where chunks are that lie outside its own directory. */
static void remove_box(const char *path, int fd)
{
    struct jfrc_box_head head;
    struct jfrc_snapshot snapshot = {0};
    jfrc_box_read_head(fd, &head);
    bool is_read = head.kind == JFRC_HEAD_VALID && jfrc_box_read(fd, &head, &snapshot);
    jfrc_box_remove(path, is_read ? &snapshot : NULL);
    jfrc_snapshot_free(&snapshot);
}

static void end_claim(struct jfrc_file *held)
{
    if (jfrc_file_is_intact(held))
        jfrc_box_let_go(held->fd);
    jfrc_file_close(held);
}

/* Whatever is being written is written under its box's lock or claim. */
static void remove_litter(struct jfrc_tidying *tidying)
{
    uint64_t now_ns = jfrc_read_clock_ns(CLOCK_REALTIME);
    for (struct jfrc_entry *entry = tidying->folder.entries; entry < jfrc_folder_end(&tidying->folder);
         entry++) {
        char box[PATH_MAX];
        if (!entry->is_ours || (entry->kind != JFRC_ENTRY_LITTER && entry->kind != JFRC_ENTRY_SPENT) ||
            (entry->kind == JFRC_ENTRY_LITTER && entry->file_bytes == 0 &&
             entry->life.seen_ns + EMPTY_FILE_NS > now_ns))
            continue;
        struct jfrc_file held;
        int fd = jfrc_file_hold(&held, jfrc_box_claim(jfrc_sibling(box, entry->path, JFRC_BOX_SUFFIX)));
        if (fd < 0 && (jfrc_exists(box) || errno != ENOENT))
            continue;
        /* A blank box may have been filled in since the survey, and its process killed. */
        struct jfrc_box_head head;
        jfrc_box_read_head(fd, &head);
        bool is_box = strcmp(box, entry->path) == 0;
        if (!is_box || entry->kind == JFRC_ENTRY_SPENT || head.kind == JFRC_HEAD_BLANK) {
            if (is_box)
                remove_box(box, fd);
            else
                unlink(entry->path);
        }
        if (!jfrc_exists(entry->path)) {
            say(tidying, entry->kind == JFRC_ENTRY_SPENT && !is_box ? JFRC_LOG_WARNING : JFRC_LOG_INFO,
                "removed %s, which a killed process had left half done", entry->path);
            count_as_freed(tidying, entry, entry->bytes);
        }
        end_claim(&held);
    }
}

/* Most of a box is space that was reserved and never used. */
static void shrink(struct jfrc_tidying *tidying, struct jfrc_entry *entry)
{
    struct jfrc_file held;
    int fd = jfrc_file_hold(&held, jfrc_box_claim(entry->path));
    struct jfrc_box_head head;
    jfrc_box_read_head(fd, &head);
    /* The time of a box without a record is all that orders it. */
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, jfrc_timespec_of(head.life.seen_ns)};
    struct stat file;
    if (head.kind == JFRC_HEAD_VALID && head.used_bytes >= JFRC_LINE_BYTES &&
        head.used_bytes < head.file_bytes && jfrc_file_is_intact(&held) &&
        ftruncate(fd, (off_t)head.used_bytes) == 0 && futimens(fd, times) == 0 && fstat(fd, &file) == 0 &&
        jfrc_bytes_on_disk(&file) < entry->file_bytes)
        count_as_freed(tidying, entry, entry->file_bytes - jfrc_bytes_on_disk(&file));
    end_claim(&held);
}

/* So that a life is still listed, and missed. */
static void leave_note(const struct jfrc_entry *entry)
{
    char note[PATH_MAX];
    struct jfrc_life_record life = entry->life;
    life.flags |= JFRC_LIFE_WAS_REMOVED;
    if (entry->kind != JFRC_ENTRY_WINDOW)
        jfrc_life_write_note(jfrc_sibling(note, entry->path, JFRC_NOTE_SUFFIX), &life);
}

/* Does nothing if somebody else has the box. On a full volume, only the second note finds room. */
static void evict(struct jfrc_tidying *tidying, struct jfrc_entry *entry, const char *why)
{
    entry->is_ours = false;
    if (is_spared(tidying, entry->path))
        return;
    struct jfrc_file held;
    int fd = jfrc_file_hold(&held, entry->kind == JFRC_ENTRY_BOX ? jfrc_box_claim(entry->path) : -1);
    if (entry->kind == JFRC_ENTRY_BOX && fd < 0)
        return;
    if (jfrc_exists(entry->path)) {
        leave_note(entry);
        if (fd >= 0)
            remove_box(entry->path, fd);
        if (fd >= 0 || unlink(entry->path) == 0)
            say(tidying, JFRC_LOG_WARNING, "removed %s, of %" PRIu64 " KiB, %s", entry->path,
                entry->bytes >> 10, why);
        leave_note(entry);
    }
    end_claim(&held);
    if (!jfrc_exists(entry->path))
        count_as_freed(tidying, entry, entry->bytes);
}

static void remove_old_notes(struct jfrc_tidying *tidying)
{
    size_t count = 0;
    for (size_t i = tidying->folder.count; i-- > 0;) {
        const struct jfrc_entry *entry = &tidying->folder.entries[i];
        if (entry->kind == JFRC_ENTRY_NOTE && entry->is_ours && ++count > JFRC_MAX_NOTES &&
            unlink(entry->path) == 0)
            say(tidying, JFRC_LOG_INFO, "removed %s, the oldest of its kind", entry->path);
    }
}

static bool is_over(const struct jfrc_tidying *tidying, bool counts_boxes)
{
    uint64_t bytes = 0;
    size_t count = 0;
    for (struct jfrc_entry *entry = tidying->folder.entries; entry < jfrc_folder_end(&tidying->folder);
         entry++) {
        bool counts = jfrc_is_removable(entry) && (counts_boxes || entry->kind != JFRC_ENTRY_BOX);
        bytes += counts ? entry->bytes : 0;
        count += counts;
    }
    return bytes > tidying->shares.saved_bytes || count > JFRC_MAX_RECORDINGS;
}

/* The bound shrinks as others fill the volume. That must not cost the two recordings that matter most. */
static void trim(struct jfrc_tidying *tidying, bool takes_boxes)
{
    char why[96];
    snprintf(why, sizeof why, "to keep the folder within %" PRIu64 " MiB and %d recordings",
             tidying->shares.bound_bytes >> 20, JFRC_MAX_RECORDINGS);
    for (struct jfrc_entry *entry;
         is_over(tidying, takes_boxes) &&
         (entry = jfrc_least_worth(&tidying->folder, JFRC_WORTH_NEWEST_WINDOW, takes_boxes));)
        evict(tidying, entry, why);
    remove_old_notes(tidying);
}

/* Nothing is removed in vain. */
static void free_volume(struct jfrc_tidying *tidying, uint64_t bytes, enum jfrc_worth most, const char *why)
{
    uint64_t possible_bytes = tidying->folder.free_bytes;
    for (struct jfrc_entry *entry = tidying->folder.entries; entry < jfrc_folder_end(&tidying->folder);
         entry++)
        possible_bytes += jfrc_is_removable(entry) ? entry->bytes : 0;
    for (struct jfrc_entry *entry; tidying->folder.free_bytes < bytes && possible_bytes >= bytes &&
                                   (entry = jfrc_least_worth(&tidying->folder, most, true));)
        evict(tidying, entry, why);
}

/* Returns 0 or an errno. */
static int pack_claimed(struct jfrc_tidying *tidying, const struct jfrc_entry *entry, int fd)
{
    char path[PATH_MAX];
    struct jfrc_box_head head;
    struct jfrc_snapshot snapshot;
    jfrc_box_read_head(fd, &head);
    /* Another process may have got this far since the survey, and then have been killed. */
    if (jfrc_exists(jfrc_sibling(path, entry->path, JFRC_PACKED_SUFFIX)))
        return EEXIST;
    int error = jfrc_box_read(fd, &head, &snapshot) ? 0 : errno;
    struct jfrc_bytes recorded = {0};
    jfrc_bytes_put(&recorded, snapshot.repositories.data, snapshot.repositories.size);
    jfrc_box_find_repositories(&snapshot, entry->path);
    struct jfrc_saving saving = {entry->path,    &snapshot, path, 0, tidying->shares.packed_bytes,
                                 !head.has_life, head.life};
    saving.life.flags |=
        jfrc_starts_series(&tidying->folder, entry) ? JFRC_LIFE_STARTS_SERIES : JFRC_LIFE_CONTINUES_SERIES;
    if (!error)
        error = snapshot.repositories.failed ? ENOMEM : jfrc_save(&saving);
    if (error == ENODATA)
        error =
            jfrc_life_write_note(jfrc_sibling(path, entry->path, JFRC_NOTE_SUFFIX), &saving.life) ? 0 : errno;
    if (!error) {
        jfrc_box_remove(entry->path,
                        &(struct jfrc_snapshot){.progress = snapshot.progress, .repositories = recorded});
        say(tidying, saving.life.loss[0] ? JFRC_LOG_WARNING : JFRC_LOG_INFO,
            "what process %" PRIu32 " left is now in %s%s%s", saving.life.pid, path,
            saving.life.loss[0] ? ", but " : "", saving.life.loss);
    }
    jfrc_bytes_free(&recorded);
    jfrc_snapshot_free(&snapshot);
    return error;
}

static struct jfrc_entry *find_dead_box(const struct jfrc_tidying *tidying, const char *path)
{
    for (struct jfrc_entry *entry = tidying->folder.entries; entry < jfrc_folder_end(&tidying->folder);
         entry++) {
        if (is_dead_box(entry) && strcmp(entry->path, path) == 0)
            return entry;
    }
    return NULL;
}

/* Says whether the box is still there because somebody else has it. */
static bool pack(struct jfrc_tidying *tidying, const char *path)
{
    struct jfrc_entry *entry = find_dead_box(tidying, path);
    if (entry)
        free_volume(tidying,
                    entry->bytes < tidying->shares.packed_bytes ? entry->bytes : tidying->shares.packed_bytes,
                    JFRC_WORTH_FIRST_OF_OLD_SERIES, "to make room on the volume");
    if (!entry || !entry->is_ours)
        return false;
    struct jfrc_file held;
    int fd = jfrc_file_hold(&held, jfrc_box_claim(path)),
        error = fd < 0 ? 0 : pack_claimed(tidying, entry, fd);
    end_claim(&held);
    if (error && error != EEXIST) {
        say(tidying, JFRC_LOG_WARNING, "cannot pack %s, which stays as it is: %s", path, strerror(error));
        tidying->has_failed = true;
    }
    if (fd >= 0 && survey(tidying, false))
        trim(tidying, false);
    return fd < 0;
}

static bool has_room(const struct jfrc_tidying *tidying, uint64_t most_bytes)
{
    uint64_t bytes = tidying->new_box_bytes + SPARE_BYTES;
    return tidying->new_box_bytes && tidying->folder.used_bytes + bytes <= most_bytes &&
           tidying->folder.free_bytes >= bytes;
}

/* Until there is room for the new box, if one is wanted. Says whether others are at work on some. */
static bool free_dead_boxes(struct jfrc_tidying *tidying, uint64_t most_bytes)
{
    struct jfrc_bytes paths = {0};
    remove_litter(tidying);
    for (struct jfrc_entry *entry = tidying->folder.entries; entry < jfrc_folder_end(&tidying->folder);
         entry++) {
        if (is_dead_box(entry) && !has_room(tidying, most_bytes)) {
            shrink(tidying, entry);
            if (!is_spared(tidying, entry->path))
                jfrc_bytes_put(&paths, entry->path, strlen(entry->path) + 1);
        }
    }
    bool is_busy = false;
    for (size_t at = 0; at < paths.size && !has_room(tidying, most_bytes);
         at += strlen((char *)paths.data + at) + 1) {
        /* A job cannot log, and the process may be killed at any moment. */
        tidying->is_unfinished = !tidying->new_box_bytes && tidying->has_warning && !tidying->has_failed;
        if (tidying->is_unfinished)
            break;
        is_busy |= pack(tidying, (char *)paths.data + at);
    }
    jfrc_bytes_free(&paths);
    return is_busy;
}

void jfrc_tidy_for_box(struct jfrc_tidying *tidying, uint64_t box_bytes)
{
    tidying->new_box_bytes = box_bytes;
    if (!survey(tidying, true))
        return;
    /* Processes that end before the thread's first round, or get no box, would pile them up. */
    if (tidying->folder.note_count > 2 * (size_t)JFRC_MAX_NOTES) {
        if (!survey(tidying, false))
            return;
        remove_old_notes(tidying);
    }
    /*
     * A folder that is a little past its bound must not grow. One that is far past it has never been held to
     * it, and can wait for the thread as long as the volume has room.
     */
    uint64_t used_bytes = tidying->folder.used_bytes, most_bytes = tidying->shares.bound_bytes;
    if (used_bytes > most_bytes + box_bytes)
        most_bytes = jfrc_shares_of(&tidying->folder, 0, box_bytes).bound_bytes;
    most_bytes = most_bytes > used_bytes ? most_bytes : used_bytes;
    uint64_t deadline_ns = jfrc_monotonic_ns() + CLAIM_WAIT_MS * JFRC_NS_PER_MS;
    bool is_busy = false;
    while (!has_room(tidying, most_bytes) && survey(tidying, false) &&
           (is_busy = free_dead_boxes(tidying, most_bytes)) &&
           tidying->folder.free_bytes < box_bytes + SPARE_BYTES && jfrc_monotonic_ns() < deadline_ns)
        jfrc_sleep_until(jfrc_monotonic_ns() + CLAIM_POLL_MS * JFRC_NS_PER_MS);
    if (has_room(tidying, most_bytes))
        return;
    const char *why = "to make room on the volume for a new black box";
    trim(tidying, !is_busy);
    free_volume(tidying, box_bytes + SPARE_BYTES, JFRC_WORTH_NEWEST_WINDOW, why);
    free_volume(tidying, box_bytes + SPARE_BYTES / 8, JFRC_WORTH_NEWEST, why);
}

void jfrc_tidy_all(struct jfrc_tidying *tidying, bool packs)
{
    if (!survey(tidying, false))
        return;
    /* Only a box that could not be packed is removed as it is. */
    bool is_busy = !packs || free_dead_boxes(tidying, 0);
    trim(tidying, !is_busy && tidying->has_failed);
}

void jfrc_tidy_saved(struct jfrc_tidying *tidying)
{
    if (survey(tidying, false))
        trim(tidying, false);
}
