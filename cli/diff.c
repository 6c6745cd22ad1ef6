/* jfrc diff: the methods, allocation sites and durations that changed between two inputs. */
#include <math.h>
#include <stdlib.h>

#include "command.h"
#include "diff/changes.h"
#include "render/amounts.h"
#include "support/output.h"

struct comparison {
    struct sample_query queries[2];
    char *paths[2];
    const char *page_path;
    bool is_by_rate;
    uint64_t most_rows;
    double most_growth; /* of a share; NAN if there is no gate */
    struct side sides[2];
    double seconds[2];
    struct buffer out;
    bool has_shares;
    bool has_regressed;
};

static void put_value(struct table *table, const struct changes *changes, enum measure measure, double value)
{
    if (isnan(value))
        put(&table->cells, "-");
    else if (measure == MEASURE_RATE && changes->dimension == DIMENSION_NONE)
        put_format(&table->cells, "%.2f", value);
    else
        put_amount(&table->cells, value, measure == MEASURE_SHARE ? DIMENSION_SHARE : changes->dimension);
    put(&table->cells, measure == MEASURE_RATE ? "/s" : "");
    table_end_cell(table);
}

static void put_row(struct table *table, const struct changes *changes, enum measure measure,
                    const struct change *change)
{
    const double *values = change->values;
    put_value(table, changes, measure, values[BEFORE]);
    put_value(table, changes, measure, values[AFTER]);
    if (measure == MEASURE_SHARE)
        put_format(&table->cells, "%+.2f", 100 * change->growth);
    else if (change->amounts[BEFORE].sum > 0 && change->amounts[AFTER].sum > 0)
        put_format(&table->cells, "%+.1f%%", 100 * (values[AFTER] / values[BEFORE] - 1));
    else
        put(&table->cells, change->amounts[AFTER].sum > 0 ? "new" : "gone");
    table_end_cell(table);
    table_put_text(table, change->is_noise ? "noise" : "");
    table_put_text(table, change->name);
}

/* The last change of the noise that is large enough to fill the rows that are left. */
static double least_noise_shown(const struct changes *changes, size_t first, size_t rows_left,
                                bool needs_callees)
{
    double least = INFINITY;
    for (size_t low = first, high = changes->names.count; low < high && rows_left > 0;) {
        bool is_low = changes_get(changes, low)->growth >= -changes_get(changes, high - 1)->growth;
        const struct change *change = changes_get(changes, is_low ? low++ : --high);
        least = fabs(change->growth);
        rows_left -= !needs_callees || change->has_callees;
    }
    return least;
}

static void put_rows(struct comparison *comparison, const struct changes *changes, enum measure measure,
                     const char *heading, bool needs_callees)
{
    struct table table = {.column_count = 5};
    const char *headings[] = {"Before", "After", measure == MEASURE_SHARE ? "Points" : "Change", "", heading};
    for (size_t i = 0; i < table.column_count; i++)
        table_put_text(&table, headings[i]);
    size_t most_rows = comparison->most_rows ? comparison->most_rows : SIZE_MAX;
    size_t shown[2] = {0}; /* of what grew and of what shrank, beyond noise */
    size_t noise_count = 0;
    size_t left_out = 0;
    double least_noise = NAN;
    for (size_t i = 0; i < changes->names.count; i++) {
        const struct change *change = changes_get(changes, i);
        if (change->growth == 0 || (needs_callees && !change->has_callees))
            continue;
        size_t real_count = shown[0] + shown[1];
        if (change->is_noise && isnan(least_noise))
            least_noise = least_noise_shown(changes, i, most_rows > real_count ? most_rows - real_count : 0,
                                            needs_callees);
        bool is_shown = change->is_noise
                            ? fabs(change->growth) >= least_noise && real_count + noise_count < most_rows
                            : shown[change->growth < 0] < most_rows;
        if (is_shown)
            put_row(&table, changes, measure, change);
        ++*(!is_shown ? &left_out : change->is_noise ? &noise_count : &shown[change->growth < 0]);
    }
    if (shown[0] + shown[1] + noise_count > 0)
        table_finish(&table, &comparison->out);
    else
        put(&comparison->out, "No change.\n");
    buffer_free(&table.cells);
    if (left_out > 0)
        put_format(&comparison->out, "(%zu more)\n", left_out);
}

/* The changes are ranked, so the first that is too large is the one to name. */
static void check_gate(struct comparison *comparison, const struct changes *changes, const char *what)
{
    comparison->has_shares = true;
    for (size_t i = 0; i < changes->names.count && !comparison->has_regressed; i++) {
        const struct change *change = changes_get(changes, i);
        if (!(change->growth > comparison->most_growth + 1e-12))
            continue;
        output_flush(&comparison->out);
        message("%s%s: its share of %s grew by %.2f points%s", change->is_noise ? "warning: " : "",
                change->name, what, 100 * change->growth,
                change->is_noise ? ", but with so few samples that may be chance" : "");
        comparison->has_regressed = !change->is_noise;
        break;
    }
}

/* Frees `changes`. */
static void compare_stacks(struct comparison *comparison, struct changes *changes, const char *title,
                           const char *what, bool counts_callers)
{
    const struct amount *totals = changes->totals;
    struct buffer *out = &comparison->out;
    put_format(out, "\n%s: ", title);
    for (int side = BEFORE; side <= AFTER; side++) {
        put_amount(out, totals[side].sum, changes->dimension);
        put(out, side == BEFORE ? " before, " : " after\n");
    }
    if (totals[BEFORE].sum > 0 && totals[AFTER].sum > 0) {
        changes_judge(changes, MEASURE_SHARE, comparison->seconds);
        check_gate(comparison, changes, what);
        if (comparison->is_by_rate)
            changes_judge(changes, MEASURE_RATE, comparison->seconds);
        put_rows(comparison, changes, comparison->is_by_rate ? MEASURE_RATE : MEASURE_SHARE, "Method",
                 counts_callers);
    } else {
        put(out,
            totals[BEFORE].sum + totals[AFTER].sum > 0 ? "Recorded on one side only.\n" : "Not recorded.\n");
    }
    changes_free(changes);
}

static void compare(struct comparison *comparison)
{
    const struct side *sides = comparison->sides;
    struct changes self = {0};
    struct changes total = {0};
    struct changes sites = {0};
    struct changes durations = {0};
    bool has_samples = sides[BEFORE].profiles[SIDE_ALLOCATION_SAMPLES].samples.weight > 0 &&
                       sides[AFTER].profiles[SIDE_ALLOCATION_SAMPLES].samples.weight > 0;
    for (int side = BEFORE; side <= AFTER; side++) {
        const struct profile *profiles = sides[side].profiles;
        changes_add_profile(&self, side, &profiles[SIDE_SAMPLES], false);
        changes_add_profile(&total, side, &profiles[SIDE_SAMPLES], true);
        if (has_samples || profiles[SIDE_NEW_BUFFERS].samples.weight == 0) {
            changes_add_profile(&sites, side, &profiles[SIDE_ALLOCATION_SAMPLES], false);
        } else {
            changes_add_profile(&sites, side, &profiles[SIDE_NEW_BUFFERS], false);
            changes_add_profile(&sites, side, &profiles[SIDE_OUTSIDE_BUFFERS], false);
        }
        changes_add_durations(&durations, side, &sides[side].durations);
        put(&comparison->out, side == BEFORE ? "Recorded: " : " before, ");
        put_amount(&comparison->out, comparison->seconds[side] * 1e9, DIMENSION_TIME);
    }
    put(&comparison->out, " after\n");
    compare_stacks(comparison, &self, "Samples in the method itself", "the samples", false);
    if (total.totals[BEFORE].sum > 0 && total.totals[AFTER].sum > 0)
        compare_stacks(comparison, &total, "Samples in the method and all that it calls",
                       "the samples, with all that it calls,", true);
    changes_free(&total);
    compare_stacks(comparison, &sites, "Allocation", "allocation", false);

    enum measure measure = comparison->is_by_rate ? MEASURE_RATE : MEASURE_MEAN;
    put(&comparison->out, comparison->is_by_rate ? "\nTime in events\n" : "\nMean duration of events\n");
    changes_judge(&durations, measure, comparison->seconds);
    if (durations.names.count > 0)
        put_rows(comparison, &durations, measure, "Event", false);
    else
        put(&comparison->out, "Not recorded.\n");
    changes_free(&durations);
    output_flush(&comparison->out);
}

static void write_page(struct comparison *comparison)
{
    struct profile *profiles[2];
    struct buffer title = {0};
    for (int side = BEFORE; side <= AFTER; side++) {
        profiles[side] = &comparison->sides[side].profiles[SIDE_SAMPLES];
        put(&title, side == AFTER ? " to " : "");
        put_input_title(&title, comparison->paths[side]);
    }
    struct difference difference = {
        .noise_errors = NOISE_ERRORS,
        .seconds = {comparison->seconds[BEFORE], comparison->seconds[AFTER]},
        .is_by_rate = comparison->is_by_rate,
    };
    profiles[AFTER]->title = buffer_text(&title);
    output_open(comparison->page_path, false);
    write_html_difference(profiles[BEFORE], profiles[AFTER], &difference);
    buffer_free(&title);
}

static double option_points(void)
{
    struct quantity points;
    if (!parse_quantity(optarg, &points) || points.amount < 0 ||
        (points.dimension != DIMENSION_NONE && points.dimension != DIMENSION_SHARE))
        usage_error("--fail-over takes percentage points, such as 5, not '%s'", optarg);
    return (double)points.amount / (points.dimension == DIMENSION_SHARE ? 1 : 100);
}

/* Each side has a selection of its own, so that an offset counts from its own start. */
static void read_options(int argc, char **argv, struct comparison *comparison)
{
    struct sample_query query = {0};
    struct selection *selections[] = {selection_create(), selection_create()};
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (selection_option(selections[BEFORE], option) && selection_option(selections[AFTER], option))
            query.by = option == SELECT_BY ? optarg : query.by;
        else if (option == 'e')
            option_text("--event", &query.event);
        else if (option == 'w')
            option_text("--weight", &query.weight);
        else if (option == 'o')
            option_text("-o", &comparison->page_path);
        else if (option == 'n')
            comparison->most_rows = option_number("--top", UINT32_MAX);
        else if (option == 'f')
            comparison->most_growth = option_points();
        else
            comparison->is_by_rate = true;
    }
    if (argc - optind != 2)
        usage_error("two inputs are needed, BEFORE and AFTER; each may be a folder");
    if (comparison->page_path &&
        (has_ending(comparison->page_path, NOT_HTML_ENDINGS) || strcmp(comparison->page_path, "-") == 0))
        usage_error("-o takes the name of an HTML file, not '%s'", comparison->page_path);
    if (query.event && strchr(query.event, '['))
        usage_error("--event takes a name here; conditions go in --events");
    query.types = query.event = query.event ? query.event : "ExecutionSample";
    for (int side = BEFORE; side <= AFTER; side++) {
        comparison->paths[side] = argv[optind + side];
        comparison->queries[side] = query;
        comparison->queries[side].selection = selections[side];
    }
}

static int read_sides(struct comparison *comparison)
{
    int status = STATUS_OK;
    for (int side = BEFORE; side <= AFTER && has_result(status); side++) {
        const struct sample_query *query = &comparison->queries[side];
        int own = side_read(&comparison->sides[side], query, comparison->paths[side]);
        own = samples_conclude(&comparison->sides[side].profiles[SIDE_SAMPLES].samples, query, own);
        comparison->seconds[side] = comparison->sides[side].seconds;
        if (has_result(own) && comparison->is_by_rate && comparison->seconds[side] == 0) {
            message("%s: it lasts no time, so it has no rates", comparison->paths[side]);
            own = STATUS_FAILED;
        }
        status = own ? own : status;
    }
    return status;
}

static int run(int argc, char **argv)
{
    struct comparison comparison = {.most_rows = 10, .most_growth = NAN};
    read_options(argc, argv, &comparison);
    int status = read_sides(&comparison);
    if (has_result(status)) {
        compare(&comparison);
        if (comparison.page_path)
            write_page(&comparison);
        output_close(status);
        if (!isnan(comparison.most_growth) && !comparison.has_shares) {
            message("--fail-over has no samples to judge by");
            status = STATUS_FAILED;
        }
    }
    for (int side = BEFORE; side <= AFTER; side++) {
        side_free(&comparison.sides[side]);
        selection_destroy(comparison.queries[side].selection);
    }
    buffer_free(&comparison.out);
    return comparison.has_regressed ? STATUS_REGRESSED : status;
}

const struct command diff_command = {
    .name = "diff",
    .purpose = "Show the methods, allocation sites and durations that changed",
    .arguments = "[OPTION...] BEFORE AFTER",
    .details = "  --rate             compare amounts for each second, not shares and means\n"
               "  --fail-over PERCENT\n"
               "                     exit with 5 if a share grew by more points than that, and\n"
               "                     by more than noise\n"
               "  -o, --output OUT   also write a differential flame graph, as HTML\n"
               "  --event NAME       the type of the samples (default ExecutionSample)\n"
               "  --weight FIELD     add up this field instead of counting them\n"
               "  -n, --top N        rows of each kind (default 10; 0 for all)\n" SELECTION_HELP BY_HELP "\n"
               "Examples:\n"
               "  jfrc diff -o diff.html monday.jfr tuesday.jfr\n"
               "  jfrc diff --from +30s --fail-over 5 main.jfr branch.jfr\n",
    .short_options = ":hn:o:",
    .options =
        (const struct option[]){
            {"rate", no_argument, NULL, 'r'},
            {"fail-over", required_argument, NULL, 'f'},
            {"output", required_argument, NULL, 'o'},
            {"event", required_argument, NULL, 'e'},
            {"weight", required_argument, NULL, 'w'},
            {"top", required_argument, NULL, 'n'},
            SELECTION_OPTIONS,
            BY_OPTION,
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
