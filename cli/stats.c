/* jfrc stats: the count, sum and percentiles of one field. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "command.h"
#include "render/amounts.h"
#include "render/numbers.h"
#include "select/fields.h"
#include "select/patterns.h"
#include "select/selection.h"
#include "stats/series.h"
#include "support/escape.h"
#include "support/output.h"
#include "support/recordings.h"
#include "support/tally.h"

struct measures {
    struct tally rows;    /* a key is a type's name, a NUL and, if there is a group, its value and a NUL */
    struct buffer series; /* by the row's index */
    struct doubt doubt;
};

struct statistics {
    struct selection *selection;
    struct reference measured;
    const char *by;
    bool is_json;
    struct measures measures;
};

static struct series *series_of(struct measures *measures, const struct tally_entry *row)
{
    return buffer_item(&measures->series, row->index, sizeof(struct series));
}

static void measures_free(struct measures *measures)
{
    for (size_t i = 0; i < measures->rows.count; i++)
        buffer_free(&series_of(measures, measures->rows.entries[i])->values);
    tally_free(&measures->rows);
    buffer_free(&measures->series);
    buffer_free(&measures->doubt.text);
}

/* The counters of a type that is measured. */
enum {
    PATH,
    DIMENSION,
};

static bool is_measured(void *types, const struct jfrc_type *type)
{
    return tally_find(types, &(uintptr_t){(uintptr_t)type}, sizeof(uintptr_t)) != NULL;
}

static void find_types(const struct reference *measured, struct jfrc_chunk *chunk, struct tally *types,
                       struct doubt *doubt)
{
    const struct jfrc_type *type;
    for (size_t i = 0; (type = jfrc_chunk_type(chunk, i)); i++) {
        const char *path = reference_path(measured, type, doubt);
        if (!path)
            continue;
        const struct jfrc_field *field = path_field(type, *path ? path : "duration\0", NULL);
        if (*path && (!field_is_number(field) || jfrc_field_flags(field) & JFRC_FIELD_IS_TIMESTAMP)) {
            doubt_note(doubt, DOUBT_USE, 0, "%s is no amount; --by counts events by its values",
                       measured->text);
            continue;
        }
        doubt->stage = DOUBT_NONE;
        uint64_t *counts = tally_get(types, &(uintptr_t){(uintptr_t)type}, sizeof(uintptr_t))->counts;
        counts[PATH] = (uintptr_t)(*path ? path : "duration\0");
        counts[DIMENSION] = field ? field_dimension(field) : DIMENSION_NONE;
    }
}

static void *measure_chunk(const void *context, struct jfrc_chunk *chunk)
{
    const struct statistics *statistics = context;
    struct measures *measures = allocated(calloc(1, sizeof *measures));
    struct tally types = {0}; /* by address */
    find_types(&statistics->measured, chunk, &types, &measures->doubt);
    struct jfrc_events_opts opts = {.struct_size = sizeof opts, .select = is_measured, .context = &types};
    struct selected *events = selected_create(statistics->selection, chunk, &opts);
    struct buffer key = {0};
    for (struct jfrc_value event; selected_next(events, &event);) {
        const uint64_t *counts =
            tally_get(&types, &(uintptr_t){(uintptr_t)event.type}, sizeof(uintptr_t))->counts;
        const char *group = selected_group(events);
        key.size = 0;
        put_bytes(&key, jfrc_type_name(event.type), strlen(jfrc_type_name(event.type)) + 1);
        put_bytes(&key, group, group ? strlen(group) + 1 : 0);
        long double number = 0;
        bool is_there = value_number(path_value(event, (const char *)(uintptr_t)counts[PATH]), &number) &&
                        isfinite(number);
        struct series one = {1,      {(char *)&(double){(double)number}, is_there ? sizeof(double) : 0, 0},
                             number, number,
                             number, (enum dimension)counts[DIMENSION]};
        series_add(series_of(measures, tally_get(&measures->rows, key.data, key.size)), &one);
    }
    selected_destroy(events);
    buffer_free(&key);
    tally_free(&types);
    return measures;
}

static void add_chunk(void *context, const char *name, struct jfrc_chunk *chunk, void *result)
{
    (void)name;
    (void)chunk;
    struct measures *sum = &((struct statistics *)context)->measures;
    struct measures *part = result;
    for (size_t i = 0; i < part->rows.count; i++) {
        const struct tally_entry *row = part->rows.entries[i];
        series_add(series_of(sum, tally_get(&sum->rows, row->key, row->key_bytes)), series_of(part, row));
    }
    check_group_count(sum->rows.count);
    doubt_merge(&sum->doubt, &part->doubt);
    measures_free(part);
    free(part);
}

static const char *group_of(const struct tally_entry *row)
{
    return strlen(row->key) + 1 < row->key_bytes ? row->key + strlen(row->key) + 1 : NULL;
}

static void put_json_row(struct buffer *out, const struct statistics *statistics,
                         const struct tally_entry *row, struct series *series)
{
    put(out, "{\"type\":");
    put_json_text(out, row->key);
    if (statistics->by) {
        put(out, ",\"group\":");
        put_json_text(out, group_of(row));
    }
    put_format(out, ",\"count\":%" PRIu64 ",\"unit\":", series->event_count);
    put_json_text(out, series->dimension == DIMENSION_TIME    ? "ns"
                       : series->dimension == DIMENSION_BYTES ? "bytes"
                                                              : NULL);
    long double figures[FIGURE_COUNT];
    bool has_figures = series_figures(series, figures);
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        put_format(out, ",\"%s\":", figure_name(i));
        if (!has_figures || !isfinite((double)figures[i]))
            put(out, "null");
        else if (figures[i] == roundl(figures[i]) && fabsl(figures[i]) <= 0x1p64L)
            put_format(out, "%.0Lf", figures[i]);
        else
            put_real(out, (double)figures[i], false);
    }
    put_char(out, '}');
}

static void put_table_row(struct table *table, const struct statistics *statistics,
                          const struct tally_entry *row, struct series *series, bool shows_type)
{
    table_put_amount(table, series->event_count, DIMENSION_NONE);
    long double figures[FIGURE_COUNT];
    bool has_figures = series_figures(series, figures);
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        if (has_figures)
            table_put_amount(table, figures[i], series->dimension);
        else
            table_put_text(table, "-");
    }
    put_name(&table->cells, shows_type ? row->key : "");
    put(&table->cells, shows_type && statistics->by ? " " : "");
    put_name(&table->cells, !statistics->by ? "" : group_of(row) ? group_of(row) : "[none]");
    table_end_cell(table);
}

/* By falling sum, and then by falling count. */
static int compare_rows(const struct tally_entry *a, const struct tally_entry *b)
{
    if (a->sums[1] != b->sums[1])
        return a->sums[1] > b->sums[1] ? -1 : 1;
    int order = tally_by_count(a, b);
    return order ? order : strcmp(group_of(a) ? group_of(a) : "", group_of(b) ? group_of(b) : "");
}

static void write_result(struct statistics *statistics)
{
    struct measures *measures = &statistics->measures;
    struct tally *rows = &measures->rows;
    bool shows_type = !statistics->by;
    uint64_t missing_count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const struct series *series = series_of(measures, rows->entries[i]);
        rows->entries[i]->counts[0] = series->event_count;
        rows->entries[i]->sums[1] = (double)series->sum;
        shows_type |= strcmp(rows->entries[i]->key, rows->entries[0]->key) != 0;
        missing_count += series->values.size ? series->event_count - series->values.size / sizeof(double) : 0;
    }
    tally_sort(rows, compare_rows);
    struct buffer out = {0};
    if (statistics->is_json) {
        for (size_t i = 0; i < rows->count; i++) {
            put(&out, i ? ",\n" : "[");
            put_json_row(&out, statistics, rows->entries[i], series_of(measures, rows->entries[i]));
        }
        put(&out, rows->count ? "]\n" : "[]\n");
    } else if (rows->count > 0) {
        struct table table = {.column_count = FIGURE_COUNT + 2};
        table_put_text(&table, "count");
        for (size_t i = 0; i < FIGURE_COUNT; i++)
            table_put_text(&table, figure_name(i));
        table_put_text(&table, statistics->by ? statistics->by : "type");
        for (size_t i = 0; i < rows->count; i++)
            put_table_row(&table, statistics, rows->entries[i], series_of(measures, rows->entries[i]),
                          shows_type);
        table_finish(&table, &out);
    }
    output_flush(&out);
    buffer_free(&out);
    if (rows->count == 0)
        message("warning: there is no %s event to count", statistics->measured.text);
    if (missing_count > 0)
        message("warning: %" PRIu64 " of the events have no value, and are only counted", missing_count);
}

static void set_part(struct statistics *statistics, enum selection_part part, const char *text)
{
    static struct buffer error;
    if (!selection_set(statistics->selection, part, text, &error))
        usage_error("%s: %s", text, buffer_text(&error));
}

/* TYPE[CONDITIONS].FIELD, where the last two may be left out. */
static void set_measured(struct statistics *statistics, const char *argument)
{
    struct buffer text = {0};
    const char *conditions_end = strrchr(argument, ']');
    const char *field = conditions_end ? conditions_end + 1 : "";
    if (strchr(argument, '[')) {
        put_bytes(&text, argument, conditions_end ? (size_t)(field - argument) : strlen(argument));
        set_part(statistics, SELECT_SUBJECT, buffer_text(&text));
    }
    text.size = 0;
    put_bytes(&text, argument, strcspn(argument, "["));
    size_t type_length = text.size;
    put(&text, field);
    if (!is_dotted_name(buffer_text(&text)) || (*field && *field != '.'))
        usage_error("'%s' is not TYPE or TYPE.FIELD", argument);
    reference_set(&statistics->measured, text.data);
    /* The events' own field needs no search for the event that was open. */
    const char *by = statistics->by;
    if (by)
        set_part(statistics, SELECT_BY,
                 strncmp(by, text.data, type_length) == 0 && by[type_length] == '.' ? by + type_length + 1
                                                                                    : by);
    buffer_free(&text);
}

static int run(int argc, char **argv)
{
    struct statistics statistics = {.selection = selection_create()};
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == SELECT_BY)
            option_text("--by", &statistics.by);
        else if (!selection_option(statistics.selection, option))
            statistics.is_json = true;
    }
    if (!argv[optind])
        usage_error("no event type is given");
    set_measured(&statistics, argv[optind++]);
    int status =
        read_selected(statistics.selection, input_arguments(argv),
                      &(struct steps){.context = &statistics, .work = measure_chunk, .finish = add_chunk});
    struct doubt *doubt = &statistics.measures.doubt;
    if (has_result(status) && doubt->stage != DOUBT_NONE && doubt->stage != DOUBT_UNCHECKED) {
        message("%s", buffer_text(&doubt->text));
        status = STATUS_USAGE;
    }
    if (has_result(status))
        write_result(&statistics);
    measures_free(&statistics.measures);
    reference_free(&statistics.measured);
    selection_destroy(statistics.selection);
    return status;
}

const struct command stats_command = {
    .name = "stats",
    .purpose = "Show the count, sum and percentiles of a duration or another field",
    .arguments = "[OPTION...] TYPE[.FIELD] FILE...",
    .details = "  --json             exact figures, with times in nanoseconds\n" SELECTION_HELP BY_HELP "\n"
               "Examples:\n"
               "  jfrc stats web.Request --by path app.jfr\n"
               "  jfrc stats GarbageCollection.sumOfPauses --by cause app.jfr\n"
               "  jfrc stats 'SocketRead[port=5432].bytesRead' --by web.Request.path app.jfr\n",
    .short_options = ":h",
    .options =
        (const struct option[]){
            {"json", no_argument, NULL, 'j'},
            SELECTION_OPTIONS,
            BY_OPTION,
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
