/* jfrc summary: how many records of each type, and their size. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "command.h"
#include "select/selection.h"
#include "support/escape.h"
#include "support/output.h"
#include "support/recordings.h"
#include "support/tally.h"

enum {
    COUNT,
    SIZE_BYTES,
    IS_NAMED,
};

enum {
    METADATA_ID = 0,
    CHECKPOINT_ID = 1,
    RECENT_IDS = 256,
};

struct summary {
    struct selection *selection;
    struct tally types; /* by name, since writers number them differently */
    struct tally versions;
    uint64_t chunk_count;
    uint64_t event_count;
    int64_t start_ns;
    double duration_s;
};

static void count_record(struct tally *ids, struct tally_entry **recent, uint64_t id, uint64_t size_bytes)
{
    struct tally_entry **entry = &recent[id % RECENT_IDS];
    if (!*entry || memcmp((*entry)->key, &id, sizeof id) != 0)
        *entry = tally_get(ids, &id, sizeof id);
    (*entry)->counts[COUNT]++;
    (*entry)->counts[SIZE_BYTES] += size_bytes;
}

/* Returns a tally by type id. */
static void *count_records(const void *context, struct jfrc_chunk *chunk)
{
    struct selection *selection = ((const struct summary *)context)->selection;
    struct tally *ids = allocated(calloc(1, sizeof *ids));
    struct tally_entry *recent[RECENT_IDS] = {0};
    if (selection_narrows(selection)) {
        struct selected *events = selected_create(selection, chunk, NULL);
        for (struct jfrc_value event; selected_next(events, &event);)
            count_record(ids, recent, jfrc_type_id(event.type), selected_size(events));
        selected_destroy(events);
    } else {
        for (struct jfrc_record record = {0}; jfrc_chunk_next_record(chunk, &record);)
            count_record(ids, recent, record.type_id, record.size_bytes);
    }
    jfrc_chunk_type(chunk, 0); /* reads all metadata now, in parallel */
    return ids;
}

static uint64_t add_type(struct summary *summary, const char *name, struct tally *ids, uint64_t id)
{
    struct tally_entry *counted = tally_get(ids, &id, sizeof id);
    if (counted->counts[IS_NAMED]++ || (counted->counts[COUNT] == 0 && selection_narrows(summary->selection)))
        return 0;
    struct buffer shown = {0};
    put_name(&shown, name);
    struct tally_entry *row = tally_get(&summary->types, shown.data, shown.size);
    buffer_free(&shown);
    row->counts[COUNT] += counted->counts[COUNT];
    row->counts[SIZE_BYTES] += counted->counts[SIZE_BYTES];
    return counted->counts[COUNT];
}

static void add_chunk(void *context, const char *name, struct jfrc_chunk *chunk, void *result)
{
    (void)name;
    struct summary *summary = context;
    struct tally *ids = result;
    const struct jfrc_chunk_details *info = jfrc_chunk_info(chunk);
    int64_t start_ns;
    int64_t end_ns;
    selected_time(summary->selection, chunk, &start_ns, &end_ns);
    if (summary->chunk_count++ == 0 || start_ns < summary->start_ns)
        summary->start_ns = start_ns;
    summary->duration_s += end_ns > start_ns ? ((double)end_ns - (double)start_ns) / 1e9 : 0;
    struct buffer text = {0};
    put_format(&text, "%u.%u", info->major, info->minor);
    tally_get(&summary->versions, text.data, text.size);

    add_type(summary, info->major == 1 ? "com.oracle.jdk.Metadata" : "jdk.Metadata", ids, METADATA_ID);
    add_type(summary, info->major == 1 ? "com.oracle.jdk.Checkpoint" : "jdk.Checkpoint", ids, CHECKPOINT_ID);
    const struct jfrc_type *type;
    for (size_t i = 0; (type = jfrc_chunk_type(chunk, i)); i++) {
        if (jfrc_type_is_event(type))
            summary->event_count += add_type(summary, jfrc_type_name(type), ids, jfrc_type_id(type));
    }
    for (size_t i = 0; i < ids->count; i++) {
        if (ids->entries[i]->counts[IS_NAMED])
            continue;
        uint64_t id;
        memcpy(&id, ids->entries[i]->key, sizeof id);
        text.size = 0;
        put_format(&text, "%" PRIu64 " (missing event metadata)", id);
        summary->event_count += add_type(summary, buffer_text(&text), ids, id);
    }
    buffer_free(&text);
    tally_free(ids);
    free(ids);
}

static void put_overview(struct buffer *out, const struct summary *summary)
{
    put(out, "\n Version:");
    for (size_t i = 0; i < summary->versions.count; i++)
        put_format(out, "%s %s", i ? "," : "", summary->versions.entries[i]->key);
    char start[64];
    time_t start_s = (time_t)(summary->start_ns / 1000000000);
    strftime(start, sizeof start, "%Y-%m-%d %H:%M:%S", gmtime_r(&start_s, &(struct tm){0}));
    put_format(out, "\n Chunks: %" PRIu64 "\n Start: %s (UTC)\n Duration: %.0f s\n Events: %" PRIu64 "\n\n",
               summary->chunk_count, start, summary->duration_s, summary->event_count);
}

static void put_table(struct buffer *out, struct tally *types)
{
    enum {
        MAX_PADDED_WIDTH = 120,
    };
    static const char numbers_heading[] = "      Count  Size (bytes) ";
    tally_sort(types, tally_by_count);
    int width = 0;
    for (size_t i = 0; i < types->count; i++) {
        size_t length = types->entries[i]->key_bytes;
        if (length > (size_t)width && length <= MAX_PADDED_WIDTH)
            width = (int)length;
    }
    put_format(out, "%-*s%s\n", width, " Event Type", numbers_heading);
    put_repeated(out, '=', (size_t)width + strlen(numbers_heading));
    put_char(out, '\n');
    for (size_t i = 0; i < types->count; i++) {
        const struct tally_entry *row = types->entries[i];
        put_format(out, " %-*s %9" PRIu64 "  %12" PRIu64 "\n", width, row->key, row->counts[COUNT],
                   row->counts[SIZE_BYTES]);
    }
}

static int run(int argc, char **argv)
{
    struct summary summary = {.selection = selection_create()};
    for (int option; (option = next_option(argc, argv)) != -1;)
        selection_option(summary.selection, option);
    int status =
        read_selected(summary.selection, input_arguments(argv),
                      &(struct steps){.context = &summary, .work = count_records, .finish = add_chunk});
    struct buffer out = {0};
    if (summary.chunk_count > 0 && status != STATUS_USAGE) {
        put_overview(&out, &summary);
        put_table(&out, &summary.types);
    }
    output_flush(&out);
    buffer_free(&out);
    tally_free(&summary.types);
    tally_free(&summary.versions);
    selection_destroy(summary.selection);
    return status;
}

const struct command summary_command = {
    .name = "summary",
    .purpose = "Count the events of each type",
    .arguments = "[OPTION...] FILE...",
    .details = SELECTION_HELP "\nExamples:\n"
                              "  jfrc summary app.jfr\n"
                              "  jfrc summary --from -5m --thread 'http-*' app.jfr\n"
                              "  jfrc summary monday.jfr.gz tuesday.jfr.gz\n",
    .short_options = ":h",
    .options = (const struct option[]){SELECTION_OPTIONS, {"help", no_argument, NULL, 'h'}, {0}},
    .run = run,
};
