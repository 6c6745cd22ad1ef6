/* The first pass over a dataset's inputs. */
#include <fts.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "select/occasion.h"
#include "sql/tables/dataset.h"
#include "support/escape.h"
#include "support/java_names.h"
#include "support/kept.h"
#include "support/message.h"
#include "support/source.h"

#define PIPED_BYTES (UINT64_C(4) << 30)

struct survey {
    struct dataset *dataset;
    /* Only take() uses these. */
    size_t inputs_begun;
    struct source *source;
    bool has_first;
    bool has_wanted;
    /* Only finish() uses these. */
    size_t last_input;
    size_t ordinal;
    uint64_t kept_bytes;
    uint64_t piped_bytes;
    bool *has_chunks; /* by argument */
    bool *has_complaints;
};

struct job {
    struct piece piece;
    size_t input;
    bool is_passed_over;
    bool is_readable;
    struct buffer host;
    int64_t pid;
    int64_t jvm_start;
};

static void add_input(struct dataset *dataset, const char *path, size_t argument, bool is_found)
{
    struct stat about;
    bool is_regular = strcmp(path, "-") != 0 && stat(path, &about) == 0 && S_ISREG(about.st_mode);
    struct input input = {allocated(strdup(path)), argument, is_found, !is_regular && !kept_copy(path),
                          dataset->total_bytes};
    put_bytes(&dataset->inputs, &input, sizeof input);
    dataset->total_bytes += is_regular ? (uint64_t)about.st_size : 0;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static void add_argument(struct survey *survey, char *path, size_t argument)
{
    struct stat about;
    if (strcmp(path, "-") == 0 || stat(path, &about) != 0 || !S_ISDIR(about.st_mode)) {
        add_input(survey->dataset, path, argument, false);
        return;
    }
    FTS *tree = allocated(fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_names));
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_level > 0 &&
            (entry->fts_name[0] == '.' || (entry->fts_info == FTS_D && entry->fts_level > 1))) {
            fts_set(tree, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_F) {
            add_input(survey->dataset, entry->fts_path, argument, true);
        } else if (entry->fts_info == FTS_DNR) {
            message("%s: %s", entry->fts_path, strerror(entry->fts_errno));
            survey->has_complaints[argument] = true;
        }
    }
    fts_close(tree);
}

static void *take(void *context, uint64_t *size_bytes)
{
    struct survey *survey = context;
    struct job *job = allocated(calloc(1, sizeof *job));
    while (!survey->source || !source_next(survey->source, &job->piece)) {
        source_destroy(survey->source);
        const struct input *input = input_at(survey->dataset, survey->inputs_begun++);
        survey->source = input ? source_create(input->path, input->is_found) : NULL;
        if (!input) {
            free(job);
            return NULL;
        }
    }
    job->input = survey->inputs_begun - 1;
    if (job->piece.chunk) { /* the first is always read, so that there are tables */
        bool is_wanted = selection_wants_chunk(survey->dataset->selection, job->piece.chunk);
        job->is_passed_over = !is_wanted && survey->has_first;
        survey->has_wanted |= is_wanted;
        survey->has_first = true;
    }
    *size_bytes = job->piece.chunk ? jfrc_chunk_info(job->piece.chunk)->size_bytes : 0;
    return job;
}

static bool tells_origin(void *context, const struct jfrc_type *type)
{
    (void)context;
    return strcmp(jfrc_type_name(type), "jdk.JVMInformation") == 0 ||
           strcmp(jfrc_type_name(type), "jdk.InitialEnvironmentVariable") == 0;
}

static void work(void *context, void *argument)
{
    const struct survey *survey = context;
    struct job *job = argument;
    struct jfrc_events_opts opts = {.struct_size = sizeof opts, .select = tells_origin};
    struct jfrc_events *events;
    job->is_readable = job->piece.chunk && !job->is_passed_over &&
                       jfrc_events_create(job->piece.chunk, &opts, &events) == JFRC_OK;
    if (!job->is_readable)
        return;
    for (struct jfrc_value event; jfrc_events_next(events, &event);) {
        size_t length;
        const char *key = jfrc_value_string(jfrc_value_field(event, "key"), &length);
        if (!key && jfrc_value_field(event, "jvmStartTime").kind) {
            job->pid = jfrc_value_integer(jfrc_value_field(event, "pid"));
            job->jvm_start = jfrc_value_integer(jfrc_value_field(event, "jvmStartTime"));
        } else if (key && length == strlen("HOSTNAME") && memcmp(key, "HOSTNAME", length) == 0) {
            job->host.size = 0;
            put_string_value(&job->host, jfrc_value_field(event, "value"));
        }
    }
    jfrc_events_destroy(events);
    selection_check_names(survey->dataset->selection, job->piece.chunk);
    jfrc_chunk_type(job->piece.chunk, 0); /* reads the older metadata too, while this is parallel */
}

static const char *keep_text(struct dataset *dataset, const char *text)
{
    struct buffer safe = {0};
    put_name(&safe, text);
    const char *kept = tally_get_text(&dataset->texts, buffer_text(&safe))->key;
    buffer_free(&safe);
    return kept;
}

/*
 * A chunk that continues the one before keeps that one's clock, as in the JDK's tools. Differences across
 * chunks are then exact.
 */
static struct jfrc_clock clock_for(const struct dataset *dataset, const struct part *part)
{
    const struct part *before = dataset->part_count ? dataset->parts[dataset->part_count - 1] : NULL;
    struct jfrc_clock own = part->details.clock;
    if (!before || before->file != part->file || !is_same_clock(&before->clock, &own))
        return own;
    double gap_ns =
        (double)own.start_ns - (double)before->details.clock.start_ns - (double)before->details.duration_ns;
    double drift_ns = (double)ticks_to_time(&before->clock, own.start_ticks) - (double)own.start_ns;
    return fabs(gap_ns) < 1e7 && fabs(drift_ns) < 1e9 ? before->clock : own;
}

static struct part *add_part(struct survey *survey, struct job *job)
{
    struct dataset *dataset = survey->dataset;
    const char *host = dataset->host ? dataset->host : buffer_text(&job->host);
    struct part *part = allocated(malloc(sizeof *part));
    *part = (struct part){
        .file = keep_text(dataset, job->piece.name),
        .host = *host ? keep_text(dataset, host) : NULL,
        .pid = job->pid,
        .details = *jfrc_chunk_info(job->piece.chunk),
        .input = job->input,
        .ordinal = survey->ordinal,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    part->details.bytes = NULL;
    part->clock = clock_for(dataset, part);
    jfrc_chunk_set_clock(job->piece.chunk, part->clock);
    int64_t process[] = {(intptr_t)(job->jvm_start ? part->host : part->file), job->pid, job->jvm_start};
    part->process = tally_get(&dataset->processes, process, sizeof process)->index + 1;
    dataset->parts = allocated(reallocarray(dataset->parts, dataset->part_count + 1, sizeof(void *)));
    dataset->parts[dataset->part_count++] = part;
    catalog_add(&dataset->catalog, job->piece.chunk, dataset->selection);

    bool is_pipe = input_at(dataset, job->input)->is_pipe;
    if (is_pipe && (survey->piped_bytes += part_cost(part)) > PIPED_BYTES)
        die("%s: a pipe is held in memory, up to 4 GiB; give the recording as a file", job->piece.name);
    if (is_pipe || survey->kept_bytes + part_cost(part) <= KEPT_BYTES) {
        survey->kept_bytes += part_cost(part);
        part->kept = job->piece.chunk;
    }
    return part;
}

static void finish(void *context, void *argument)
{
    struct survey *survey = context;
    struct job *job = argument;
    struct piece *piece = &job->piece;
    const struct input *input = input_at(survey->dataset, job->input);
    if (job->input != survey->last_input)
        survey->ordinal = 0;
    survey->last_input = job->input;
    struct part *part = job->is_readable ? add_part(survey, job) : NULL;
    survey->ordinal += piece->chunk != NULL;

    const struct jfrc_problem *problem = piece->chunk ? jfrc_chunk_problem(piece->chunk) : NULL;
    survey->has_chunks[input->argument] |= job->is_readable || job->is_passed_over;
    survey->has_complaints[input->argument] |= problem || piece->complaint;
    const char *severity = survey->has_chunks[input->argument] ? "warning: " : "";
    if (problem)
        message("%s%s: offset %" PRIu64 ": %s", severity, piece->name, problem->offset, problem->text);
    else if (piece->complaint)
        message("%s%s: %s", severity, piece->name, piece->complaint);
    if (part)
        part->is_reported = problem != NULL;
    if (survey->dataset->total_bytes)
        progress_update((double)(input->bytes_before + piece->position) /
                        (double)survey->dataset->total_bytes);

    if (!part || !part->kept)
        jfrc_chunk_destroy(piece->chunk);
    buffer_free(&job->host);
    free(piece->name);
    free(piece->complaint);
    free(job);
}

static void on_bus_error(int number)
{
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler): it only writes, unlinks and exits */
    die_with("a file shrank or its disk failed while it was being read");
}

int dataset_open(struct dataset *dataset, char **arguments)
{
    char *standard_input[] = {(char[]){"-"}, NULL};
    arguments = arguments[0] ? arguments : standard_input;
    size_t count = 1;
    while (arguments[count])
        count++;
    selection_prepare(dataset->selection, arguments);
    bool *flags = allocated(calloc(2 * count, sizeof *flags));
    struct survey survey = {.dataset = dataset, .has_chunks = flags, .has_complaints = flags + count};
    for (size_t i = 0; i < count; i++)
        add_argument(&survey, arguments[i], i);

    signal(SIGBUS, on_bus_error);
    progress_start(dataset->total_bytes);
    progress_begin_step(dataset->total_bytes); /* each pass over the input is this one step again */
    jfrc_pipeline_run(&(struct jfrc_pipeline){.struct_size = sizeof(struct jfrc_pipeline),
                                              .context = &survey,
                                              .take = take,
                                              .work = work,
                                              .finish = finish});

    bool is_usable = true;
    for (size_t i = 0; i < count; i++) {
        if (!survey.has_chunks[i] && !survey.has_complaints[i])
            message("%s: holds no flight recording", arguments[i]);
        is_usable &= survey.has_chunks[i];
        dataset->is_incomplete |= survey.has_complaints[i];
    }
    free(flags);
    if (dataset->expected)
        catalog_expect(&dataset->catalog, dataset->expected);
    catalog_finish(&dataset->catalog);
    dataset->end_part = dataset->part_count;
    if (is_usable && !survey.has_wanted)
        message("warning: the selected time is outside the recording");
    return selection_conclude(dataset->selection,
                              is_usable && dataset->part_count ? STATUS_OK : STATUS_FAILED);
}
