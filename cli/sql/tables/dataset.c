#include "sql/tables/dataset.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/message.h"
#include "support/source.h"

#define TYPES_BYTES (UINT64_C(1) << 20) /* about what a JDK's metadata takes once it is read */

struct input *input_at(const struct dataset *dataset, size_t index)
{
    return index < dataset->inputs.size / sizeof(struct input)
               ? (struct input *)(void *)dataset->inputs.data + index
               : NULL;
}

uint64_t part_cost(const struct part *part)
{
    return part->details.size_bytes + TYPES_BYTES;
}

void dataset_close(struct dataset *dataset)
{
    progress_stop();
    for (size_t i = 0; i < dataset->part_count; i++) {
        jfrc_chunk_destroy(dataset->parts[i]->kept);
        free(dataset->parts[i]);
    }
    free(dataset->parts);
    for (size_t i = 0; input_at(dataset, i); i++)
        free(input_at(dataset, i)->path);
    buffer_free(&dataset->inputs);
    tally_free(&dataset->texts);
    tally_free(&dataset->processes);
    catalog_free(&dataset->catalog);
    selection_destroy(dataset->selection);
    buffer_free(&dataset->selection_text);
}

/* A live recording's last chunk may have grown, but it starts when it did. */
static struct jfrc_chunk *read_again(const struct dataset *dataset, struct cursor *cursor,
                                     const struct part *part)
{
    if (!cursor->source || cursor->input != part->input) {
        const struct input *input = input_at(dataset, part->input);
        source_destroy(cursor->source);
        cursor->source = source_create(input->path, input->is_found);
        cursor->input = part->input;
        cursor->ordinal = 0;
    }
    for (struct piece piece; source_next(cursor->source, &piece);) {
        free(piece.name);
        free(piece.complaint);
        if (piece.chunk && cursor->ordinal++ == part->ordinal &&
            jfrc_chunk_info(piece.chunk)->clock.start_ns == part->details.clock.start_ns) {
            jfrc_chunk_set_clock(piece.chunk, part->clock);
            return piece.chunk;
        }
        jfrc_chunk_destroy(piece.chunk);
    }
    die("%s was changed or removed while it was being read", part->file);
}

/* Scans may run side by side, and the bar is for one thread at a time. */
static void show_progress(size_t done, size_t count)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    progress_update((double)done / (double)count);
    pthread_mutex_unlock(&lock);
}

struct part *dataset_next(struct dataset *dataset, struct cursor *cursor, struct jfrc_chunk **chunk)
{
    size_t index = dataset->first_part + cursor->taken;
    if (index == dataset->end_part)
        return NULL;
    cursor->taken++;
    show_progress(index, dataset->part_count);
    struct part *part = dataset->parts[index];
    *chunk = part->kept ? part->kept : read_again(dataset, cursor, part);
    return part;
}

void dataset_give_back(struct dataset *dataset, struct part *part, struct jfrc_chunk *chunk)
{
    pthread_mutex_lock(&part->lock);
    const struct jfrc_problem *problem = jfrc_chunk_problem(chunk);
    if (problem && !atomic_exchange(&part->is_reported, true)) {
        message("warning: %s: offset %" PRIu64 ": %s", part->file, problem->offset, problem->text);
        dataset->is_incomplete = true;
    }
    pthread_mutex_unlock(&part->lock);
    if (chunk != part->kept)
        jfrc_chunk_destroy(chunk);
}

bool dataset_narrow(struct dataset *dataset, struct cursor *cursor)
{
    for (size_t i = dataset->first_part; i < cursor->taken; i++) {
        jfrc_chunk_destroy(dataset->parts[i]->kept);
        dataset->parts[i]->kept = NULL;
    }
    dataset->first_part = cursor->taken;
    for (uint64_t bytes = 0; cursor->taken < dataset->part_count; cursor->taken++) {
        struct part *part = dataset->parts[cursor->taken];
        if (bytes &&
            (bytes + part_cost(part) > KEPT_BYTES || part->file != dataset->parts[cursor->taken - 1]->file))
            break;
        bytes += part_cost(part);
        if (!part->kept)
            part->kept = read_again(dataset, cursor, part);
    }
    dataset->end_part = cursor->taken;
    return dataset->first_part < dataset->end_part;
}

void cursor_free(struct cursor *cursor)
{
    source_destroy(cursor->source);
}
