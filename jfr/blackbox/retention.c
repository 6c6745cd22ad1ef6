#include "jfr/blackbox/retention.h"

#include "os/time.h"

#define MIB(n) ((uint64_t)(n) << 20)
#define LEAST_REST_BYTES MIB(6)
#define DEFAULT_SAVED_BYTES MIB(256)
#define SERIES_GAP_NS (600 * JFRC_NS_PER_SECOND) /* twice the longest back-off of Kubernetes */

enum {
    RECENT_COUNT = 5,
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

struct jfrc_shares jfrc_shares_of(const struct jfrc_folder *folder, uint64_t asked_bytes,
                                  uint64_t new_box_bytes)
{
    uint64_t box_bytes = new_box_bytes, running_count = new_box_bytes > 0;
    for (const struct jfrc_entry *entry = folder->entries; entry < jfrc_folder_end(folder); entry++) {
        box_bytes += jfrc_entry_is_running(entry) ? entry->file_bytes : 0;
        running_count += jfrc_entry_is_running(entry);
    }
    uint64_t volume_bytes = folder->free_bytes + folder->used_bytes;
    uint64_t bound_bytes = asked_bytes ? least(asked_bytes, volume_bytes / 16 * 15) : volume_bytes / 4 * 3;
    if (bound_bytes < box_bytes + LEAST_REST_BYTES)
        bound_bytes = box_bytes + LEAST_REST_BYTES;

    /* The last eighth is for notes, for a chunk that runs over, and for the file that is being written. */
    uint64_t eighth = (bound_bytes - box_bytes) / 8;
    uint64_t saved_bytes = asked_bytes ? 4 * eighth : least(4 * eighth, DEFAULT_SAVED_BYTES);
    return (struct jfrc_shares){
        .bound_bytes = bound_bytes,
        .repository_bytes = 3 * eighth / (running_count ? running_count : 1),
        .saved_bytes = saved_bytes,
        /* The first, the newest and a window always fit together. */
        .packed_bytes = saved_bytes / 8 * 3,
        .window_bytes = saved_bytes / 32 * 7,
    };
}

static bool is_dead_recording(const struct jfrc_entry *entry)
{
    return entry->kind == JFRC_ENTRY_PACKED ||
           (entry->kind == JFRC_ENTRY_BOX && !jfrc_entry_is_running(entry));
}

bool jfrc_starts_series(const struct jfrc_folder *folder, const struct jfrc_entry *entry)
{
    if (entry->life.flags & (JFRC_LIFE_STARTS_SERIES | JFRC_LIFE_CONTINUES_SERIES))
        return entry->life.flags & JFRC_LIFE_STARTS_SERIES;
    for (const struct jfrc_entry *before = entry; before > folder->entries;) {
        before--;
        if (jfrc_entry_is_clean_exit(before))
            return true;
        if (is_dead_recording(before) || before->life.flags & JFRC_LIFE_WAS_REMOVED)
            return entry->life.seen_ns > before->life.seen_ns &&
                   entry->life.seen_ns - before->life.seen_ns > SERIES_GAP_NS;
    }
    return true;
}

bool jfrc_is_removable(const struct jfrc_entry *entry)
{
    return entry->is_ours && (is_dead_recording(entry) || entry->kind == JFRC_ENTRY_WINDOW);
}

/* How many of the kind are newer. */
static size_t count_newer(const struct jfrc_folder *folder, const struct jfrc_entry *entry)
{
    size_t count = 0;
    for (const struct jfrc_entry *other = folder->entries; other < jfrc_folder_end(folder); other++)
        count += jfrc_is_removable(other) &&
                 (other->kind == JFRC_ENTRY_WINDOW) == (entry->kind == JFRC_ENTRY_WINDOW) &&
                 (other->life.seen_ns > entry->life.seen_ns ||
                  (other->life.seen_ns == entry->life.seen_ns && other > entry));
    return count;
}

struct jfrc_entry *jfrc_least_worth(const struct jfrc_folder *folder, enum jfrc_worth most, bool takes_boxes)
{
    struct jfrc_entry *found = NULL;
    enum jfrc_worth found_worth = most;
    bool has_later_series = false;
    for (size_t i = folder->count; i-- > 0;) {
        struct jfrc_entry *entry = &folder->entries[i];
        if (!jfrc_is_removable(entry))
            continue;
        size_t newer_count = count_newer(folder, entry);
        bool is_first = entry->kind != JFRC_ENTRY_WINDOW && jfrc_starts_series(folder, entry);
        enum jfrc_worth worth = entry->kind == JFRC_ENTRY_WINDOW
                                    ? (newer_count == 0 ? JFRC_WORTH_NEWEST_WINDOW : JFRC_WORTH_LITTLE)
                                : newer_count == 0              ? JFRC_WORTH_NEWEST
                                : is_first && !has_later_series ? JFRC_WORTH_FIRST
                                : newer_count < RECENT_COUNT    ? JFRC_WORTH_RECENT
                                : is_first                      ? JFRC_WORTH_FIRST_OF_OLD_SERIES
                                                                : JFRC_WORTH_LITTLE;
        has_later_series |= is_first;
        if ((takes_boxes || entry->kind != JFRC_ENTRY_BOX) && worth <= found_worth &&
            (!found || worth < found_worth || entry->life.seen_ns <= found->life.seen_ns)) {
            found = entry;
            found_worth = worth;
        }
    }
    return found;
}
