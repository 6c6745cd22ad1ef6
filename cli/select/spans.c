#include "select/spans.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "select/literals.h"
#include "support/message.h"
#include "support/temporary.h"

enum {
    MAX_BLOCK_SPANS = 128 * 1024,
    RESIDENT_BYTES = 16 << 20, /* how much of the file a finder may touch before it gives the pages back */
    LOOKUPS_BETWEEN_TRIMS = 256,
};

struct span {
    uint64_t thread;
    struct interval interval;
    uint32_t label;
    uint32_t outer; /* how far back the thread's nearest span that ends later is; 0 if there is none */
};

/* Spans by thread and then by start, the outer ones first. */
struct block {
    size_t first; /* among all the spans of the file */
    size_t count;
    struct jfrc_clock clock;
    struct interval hull;
    uint32_t process;
};

struct spans {
    pthread_mutex_t lock; /* guards the rest until it is sealed */
    int file;
    size_t count;
    struct buffer blocks;
    struct span *mapped;
};

/* A block as one chunk sees it. */
struct view {
    const struct block *block;
    bool is_same_clock;
    bool is_touched; /* since the last trim */
};

struct span_finder {
    const struct spans *spans;
    struct jfrc_clock clock;
    struct interval near; /* the chunk's time, with a margin */
    struct view *views;   /* of the process's blocks; first those that reach into that time */
    size_t near_count;
    size_t count;
    size_t touched_bytes;
    size_t lookups;
};

struct spans *spans_create(void)
{
    struct spans *spans = allocated(malloc(sizeof *spans));
    *spans = (struct spans){.lock = PTHREAD_MUTEX_INITIALIZER, .file = temporary_create()};
    return spans;
}

void spans_destroy(struct spans *spans)
{
    if (!spans)
        return;
    if (spans->mapped)
        munmap(spans->mapped, spans->count * sizeof(struct span));
    close(spans->file);
    buffer_free(&spans->blocks);
    free(spans);
}

static uint64_t thread_of(const struct span *span)
{
    return span->thread >> THREAD_OS_BITS;
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    if (thread_of(a) != thread_of(b))
        return thread_of(a) < thread_of(b) ? -1 : 1;
    if (a->interval.start != b->interval.start)
        return a->interval.start < b->interval.start ? -1 : 1;
    return (a->interval.end < b->interval.end) - (a->interval.end > b->interval.end);
}

/* The last span from `span` back, on its thread, that ends at `end` or later. */
static const struct span *reaching(const struct span *span, int64_t end)
{
    while (span->interval.end < end && span->outer)
        span -= span->outer;
    return span->interval.end >= end ? span : NULL;
}

static void write_block(struct span_writer *writer, struct buffer *pending)
{
    struct span *items = (void *)pending->data;
    struct block block = {
        .count = pending->size / sizeof *items,
        .clock = writer->clock,
        .hull = {INT64_MAX, INT64_MIN},
        .process = writer->process,
    };
    if (block.count == 0)
        return;
    qsort(items, block.count, sizeof *items, compare_spans);
    for (struct span *span = items; span < items + block.count; span++) {
        bool may_have_outer =
            span > items && thread_of(span - 1) == thread_of(span) && span->interval.end < INT64_MAX;
        const struct span *outer = may_have_outer ? reaching(span - 1, span->interval.end + 1) : NULL;
        span->outer = outer ? (uint32_t)(span - outer) : 0;
        if (span->interval.start < block.hull.start)
            block.hull.start = span->interval.start;
        if (span->interval.end > block.hull.end)
            block.hull.end = span->interval.end;
    }
    struct spans *spans = writer->spans;
    pthread_mutex_lock(&spans->lock);
    block.first = spans->count;
    spans->count += block.count;
    put_bytes(&spans->blocks, &block, sizeof block);
    temporary_append(spans->file, pending->data, pending->size);
    pthread_mutex_unlock(&spans->lock);
    pending->size = 0;
}

/* The few spans that reach back get a block of their own, so that earlier chunks need not search the rest. */
void span_writer_add(struct span_writer *writer, uint64_t thread, struct interval interval, uint32_t label)
{
    struct buffer *pending = &writer->pending[interval.start < writer->clock.start_ticks];
    put_bytes(pending, &(struct span){thread, interval, label, 0}, sizeof(struct span));
    if (pending->size == MAX_BLOCK_SPANS * sizeof(struct span))
        write_block(writer, pending);
}

void span_writer_finish(struct span_writer *writer)
{
    for (size_t i = 0; i < sizeof writer->pending / sizeof *writer->pending; i++) {
        write_block(writer, &writer->pending[i]);
        buffer_free(&writer->pending[i]);
    }
}

void spans_seal(struct spans *spans)
{
    if (spans->count == 0)
        return;
    spans->mapped = mmap(NULL, spans->count * sizeof(struct span), PROT_READ, MAP_SHARED, spans->file, 0);
    if (spans->mapped == MAP_FAILED)
        die("cannot map a temporary file: %s", strerror(errno));
}

static int64_t convert(const struct jfrc_clock *from, const struct jfrc_clock *to, int64_t ticks)
{
    long double elapsed_ns = (long double)ticks_to_time(from, ticks) - (long double)to->start_ns;
    return saturated((long double)to->start_ticks + elapsed_ns * (long double)to->ticks_per_second / 1e9L);
}

static struct interval in_block_ticks(const struct span_finder *finder, const struct view *view,
                                      struct interval interval)
{
    if (view->is_same_clock)
        return interval;
    return (struct interval){convert(&finder->clock, &view->block->clock, interval.start),
                             convert(&finder->clock, &view->block->clock, interval.end)};
}

struct span_finder *span_finder_create(const struct spans *spans, const struct jfrc_chunk *chunk,
                                       uint32_t process)
{
    const struct jfrc_chunk_details *info = jfrc_chunk_info(chunk);
    const struct block *blocks = (const void *)spans->blocks.data;
    size_t block_count = spans->blocks.size / sizeof *blocks;
    long double start = (long double)info->clock.start_ticks;
    long double ticks_per_ns = (long double)info->clock.ticks_per_second / 1e9L;
    struct span_finder *finder = allocated(malloc(sizeof *finder));
    *finder = (struct span_finder){
        .spans = spans,
        .clock = info->clock,
        .near = {saturated(start - 1e8L * ticks_per_ns),
                 saturated(start + ((long double)info->duration_ns + 1e8L) * ticks_per_ns)},
        .views = allocated(calloc(block_count + 1, sizeof(struct view))),
    };
    for (size_t i = 0; i < block_count; i++) {
        if (blocks[i].process != process)
            continue;
        struct view view = {&blocks[i], is_same_clock(&finder->clock, &blocks[i].clock), false};
        struct interval near = in_block_ticks(finder, &view, finder->near);
        size_t place = finder->count++;
        if (blocks[i].hull.start <= near.end && blocks[i].hull.end >= near.start) {
            finder->views[place] = finder->views[finder->near_count];
            place = finder->near_count++;
        }
        finder->views[place] = view;
    }
    return finder;
}

static void trim(struct span_finder *finder)
{
    if (finder->touched_bytes > 0)
        madvise(finder->spans->mapped, finder->spans->count * sizeof(struct span), MADV_DONTNEED);
    finder->touched_bytes = 0;
    for (size_t i = 0; i < finder->count; i++)
        finder->views[i].is_touched = false;
}

void span_finder_destroy(struct span_finder *finder)
{
    if (!finder)
        return;
    trim(finder);
    free(finder->views);
    free(finder);
}

static const struct span *search(const struct span *items, size_t count, uint64_t thread,
                                 struct interval interval)
{
    const struct span wanted = {.thread = thread, .interval = {interval.start, INT64_MIN}};
    size_t after = 0;
    for (size_t beyond = count; after < beyond;) {
        size_t middle = after + (beyond - after) / 2;
        if (compare_spans(&items[middle], &wanted) <= 0)
            after = middle + 1;
        else
            beyond = middle;
    }
    if (after == 0 || thread_of(&items[after - 1]) != thread_of(&wanted))
        return NULL;
    const struct span *span = reaching(&items[after - 1], interval.end);
    /* Joined recordings of two JVMs have the same Java ids. */
    uint64_t os_mask = (1U << THREAD_OS_BITS) - 1;
    return span && (span->thread == thread || !(span->thread & os_mask) || !(thread & os_mask)) ? span : NULL;
}

bool span_find(struct span_finder *finder, uint64_t thread, struct interval interval, uint32_t *label)
{
    if (++finder->lookups % LOOKUPS_BETWEEN_TRIMS == 0 && finder->touched_bytes > RESIDENT_BYTES)
        trim(finder);
    bool is_near = interval.start <= finder->near.end && interval.end >= finder->near.start;
    double least_lead_s = INFINITY;
    double least_lag_s = INFINITY;
    for (size_t i = 0; i < (is_near ? finder->near_count : finder->count); i++) {
        struct view *view = &finder->views[i];
        const struct block *block = view->block;
        struct interval own = in_block_ticks(finder, view, interval);
        if (own.start < block->hull.start || own.end > block->hull.end)
            continue;
        finder->touched_bytes += view->is_touched ? 0 : block->count * sizeof(struct span);
        view->is_touched = true;
        const struct span *span = search(finder->spans->mapped + block->first, block->count, thread, own);
        if (!span)
            continue;
        double rate = fmax((double)block->clock.ticks_per_second, 1);
        double lead_s = (double)((uint64_t)own.start - (uint64_t)span->interval.start) / rate;
        double lag_s = (double)((uint64_t)span->interval.end - (uint64_t)own.end) / rate;
        if (lead_s < least_lead_s || (lead_s == least_lead_s && lag_s < least_lag_s)) {
            least_lead_s = lead_s;
            least_lag_s = lag_s;
            *label = span->label;
        }
    }
    return least_lead_s < INFINITY;
}
