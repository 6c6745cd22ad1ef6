#include "timeline/tracks.h"

struct slice {
    int64_t start_ns;
    int64_t end_ns;
};

struct track *tracks_get(struct tracks *tracks, uint32_t process, uint64_t key)
{
    uint32_t index = tally_get(&tracks->keys, (uint64_t[]){process, key}, 2 * sizeof key)->index;
    return buffer_item(&tracks->items, index, sizeof(struct track));
}

void tracks_free(struct tracks *tracks)
{
    for (size_t i = 0; i < tracks->keys.count; i++)
        buffer_free(&((struct track *)buffer_item(&tracks->items, i, sizeof(struct track)))->slices);
    tally_free(&tracks->keys);
    buffer_free(&tracks->items);
}

bool track_add(struct track *track, int64_t start_ns, int64_t end_ns)
{
    const struct slice *slices = (const void *)track->slices.data;
    size_t count = track->slices.size / sizeof *slices;
    size_t earlier = 0; /* how many began before this one */
    for (size_t beyond = count; earlier < beyond;) {
        size_t middle = earlier + (beyond - earlier) / 2;
        if (slices[middle].start_ns < start_ns)
            earlier = middle + 1;
        else
            beyond = middle;
    }
    if ((count > 0 && slices[count - 1].end_ns > end_ns) ||
        (earlier > 0 && slices[earlier - 1].end_ns > start_ns))
        return false;
    track->slices.size = earlier * sizeof *slices;
    put_bytes(&track->slices, &(struct slice){start_ns, end_ns}, sizeof(struct slice));
    return true;
}
