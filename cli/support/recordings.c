#include "support/recordings.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/buffer.h"
#include "support/folder.h"
#include "support/kept.h"
#include "support/message.h"
#include "support/source.h"

struct file {
    char *path;
    size_t argument;
    bool is_found;
    uint64_t bytes_before; /* in all earlier files */
};

struct outcome {
    bool has_chunks;
    bool has_complaints;
    atomic_bool has_passed_over; /* set by take() */
};

struct job {
    struct piece piece;
    const struct file *file;
    bool is_readable;
    void *result;
};

struct run {
    const struct steps *steps;
    struct buffer files; /* of struct file */
    uint64_t total_bytes;
    bool is_total_unknown;
    /* Only take() uses these. */
    size_t files_begun;
    struct source *source;
    /* Only finish() uses this, but for one flag. One for each argument. */
    struct outcome *outcomes;
};

static void add_file(struct run *run, const char *path, size_t argument, const struct stat *about,
                     bool is_found)
{
    struct file file = {allocated(strdup(path)), argument, is_found, run->total_bytes};
    put_bytes(&run->files, &file, sizeof file);
    if (about && S_ISREG(about->st_mode))
        run->total_bytes += (uint64_t)about->st_size;
    else
        run->is_total_unknown = true;
}

static void add_folder(struct run *run, char *path, size_t argument)
{
    FTS *tree = open_folder(path);
    for (FTSENT *entry; (entry = next_in_folder(tree));) {
        if (entry->fts_info == FTS_F) {
            add_file(run, entry->fts_path, argument, entry->fts_statp, true);
        } else if (entry->fts_info == FTS_DNR && !run->steps->is_survey) {
            message("%s: %s", entry->fts_path, strerror(entry->fts_errno));
            run->outcomes[argument].has_complaints = true;
        }
    }
    fts_close(tree);
}

static void add_argument(struct run *run, char *path, size_t argument)
{
    if (run->steps->is_survey)
        keep_if_pipe(path);
    struct stat about;
    bool exists = (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &about) : stat(path, &about)) == 0;
    if (exists && S_ISDIR(about.st_mode) && strcmp(path, "-") != 0)
        add_folder(run, path, argument);
    else
        add_file(run, path, argument, exists ? &about : NULL, false);
}

/* The next piece of the current file that the command wants. The others need no job. */
static bool next_piece(struct run *run, struct piece *piece)
{
    const struct steps *steps = run->steps;
    while (run->source && source_next(run->source, piece)) {
        if (!piece->chunk || !steps->glance || steps->glance(steps->context, piece->name, piece->chunk))
            return true;
        const struct file *file = (const struct file *)(const void *)run->files.data + run->files_begun - 1;
        run->outcomes[file->argument].has_passed_over = true;
        jfrc_chunk_destroy(piece->chunk);
        free(piece->name);
    }
    return false;
}

static void *take(void *context, uint64_t *size_bytes)
{
    struct run *run = context;
    const struct file *files = (const void *)run->files.data;
    struct piece piece;
    while (!next_piece(run, &piece)) {
        source_destroy(run->source);
        run->source = NULL;
        if (run->files_begun == run->files.size / sizeof *files)
            return NULL;
        const struct file *file = &files[run->files_begun++];
        run->source = source_create(file->path, file->is_found);
    }
    struct job *job = allocated(malloc(sizeof *job));
    *job = (struct job){.piece = piece, .file = &files[run->files_begun - 1]};
    *size_bytes = piece.chunk ? jfrc_chunk_info(piece.chunk)->size_bytes : 0;
    return job;
}

static bool is_wanted(const struct run *run, const struct job *job)
{
    return job->is_readable || (job->piece.chunk && run->steps->takes_unreadable);
}

static void work(void *context, void *argument)
{
    const struct run *run = context;
    struct job *job = argument;
    job->is_readable = job->piece.chunk && jfrc_chunk_load(job->piece.chunk) == JFRC_OK;
    if (is_wanted(run, job) && run->steps->work)
        job->result = run->steps->work(run->steps->context, job->piece.chunk);
}

static void finish(void *context, void *argument)
{
    struct run *run = context;
    struct job *job = argument;
    struct piece *piece = &job->piece;
    progress_begin_step(job->file->bytes_before + piece->position);
    if (is_wanted(run, job) && run->steps->finish)
        run->steps->finish(run->steps->context, piece->name, piece->chunk, job->result);

    struct outcome *outcome = &run->outcomes[job->file->argument];
    const struct jfrc_problem *problem = piece->chunk ? jfrc_chunk_problem(piece->chunk) : NULL;
    outcome->has_chunks |= job->is_readable;
    outcome->has_complaints |= problem || piece->complaint;
    const char *severity = outcome->has_chunks || outcome->has_passed_over ? "warning: " : "";
    if (problem && !run->steps->is_survey)
        message("%s%s: offset %" PRIu64 ": %s", severity, piece->name, problem->offset, problem->text);
    else if (piece->complaint && !run->steps->is_survey)
        message("%s%s: %s", severity, piece->name, piece->complaint);
    progress_update(1);

    jfrc_chunk_destroy(piece->chunk);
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

void guard_mappings(void)
{
    signal(SIGBUS, on_bus_error);
}

static int conclude(const struct run *run, char **arguments)
{
    int status = STATUS_OK;
    for (size_t i = 0; arguments[i]; i++) {
        struct outcome *outcome = &run->outcomes[i];
        outcome->has_chunks |= outcome->has_passed_over;
        if (!outcome->has_chunks && !outcome->has_complaints && !run->steps->is_survey)
            message("%s: holds no flight recording", arguments[i]);
        if (!outcome->has_chunks)
            status = STATUS_FAILED;
        else if (outcome->has_complaints && status == STATUS_OK)
            status = STATUS_INCOMPLETE;
    }
    return status;
}

int read_recordings(char **arguments, const struct steps *steps)
{
    char *standard_input[] = {(char[]){"-"}, NULL};
    if (!arguments[0])
        arguments = standard_input;
    size_t count = 1;
    while (arguments[count])
        count++;
    struct run run = {.steps = steps, .outcomes = allocated(calloc(count, sizeof *run.outcomes))};
    for (size_t i = 0; i < count; i++)
        add_argument(&run, arguments[i], i);

    guard_mappings();
    /* Through a pipe, the output may well reach the same terminal, as with grep or less. */
    struct stat output;
    bool may_be_on_screen =
        isatty(STDOUT_FILENO) || (fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode));
    if (!steps->streams_output || !may_be_on_screen)
        progress_start(run.is_total_unknown ? 0 : run.total_bytes);
    struct jfrc_pipeline pipeline = {
        .struct_size = sizeof pipeline, .context = &run, .take = take, .work = work, .finish = finish};
    jfrc_pipeline_run(&pipeline);
    progress_stop();

    int status = conclude(&run, arguments);
    for (size_t i = 0; i < run.files.size / sizeof(struct file); i++)
        free(((struct file *)(void *)run.files.data)[i].path);
    buffer_free(&run.files);
    free(run.outcomes);
    return status;
}
