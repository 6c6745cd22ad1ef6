/* Fills the marks of page.html, such as @FINDINGS@. */
#include "sql/report/page.h"

#include <stdlib.h>

#include "profile/profile.h"
#include "sql/engine/embedded.h"
#include "sql/report/template.h"
#include "support/output.h"

static const struct {
    const char *mark;
    struct section section;
} sections[] = {
    {"@TITLE@", {.query = "report/about.sql", .row = "$0"}},
    {"@ABOUT@", {.query = "report/about.sql", .row = "<h1>$0</h1>\n<p class=\"faint\">$1.</p>"}},
    {"@FINDINGS@",
     {"report/ranking.sql",
      "<article class=\"finding $0\">\n<p class=\"level\">$#. $0$[ <span class=\"faint\">in $2</span>$]</p>\n"
      "<h3>$1</h3>\n<p>$3</p>\n<p class=\"advice\"><b>Try:</b> $4</p>\n</article>\n",
      "<p>No findings among what was recorded.</p>"}},
    {"@COVERAGE@", {.query = "report/coverage.sql", .row = "<tr class=\"$1\"><th>$0</th><td>$2</td></tr>\n"}},
    {"@POINTS@", {.query = "report/charts.sql", .row = "$*,\n"}},
};

/* A graph is of the first of its sources that has any samples. */
enum {
    GRAPH_COUNT = 3,
    SOURCE_COUNT = 2,
};

static const struct {
    const char *title;
    struct {
        const char *type;
        const char *weight;
    } sources[SOURCE_COUNT];
} graphs[GRAPH_COUNT] = {
    {"CPU", {{"ExecutionSample", NULL}, {"CPUTimeSample", NULL}}},
    {"Allocation", {{"ObjectAllocationSample", "weight"}, {"ObjectAllocationInNewTLAB", "tlabSize"}}},
    {"Waits for monitors", {{"JavaMonitorEnter", "duration"}}},
};

struct gathering {
    struct dataset *dataset;
    struct cursor cursor;
    struct profile profiles[GRAPH_COUNT][SOURCE_COUNT];
};

struct job {
    struct part *part;
    struct jfrc_chunk *chunk;
    struct profile *profiles[GRAPH_COUNT][SOURCE_COUNT];
};

static void *take(void *context, uint64_t *size_bytes)
{
    struct gathering *gathering = context;
    struct job job = {0};
    if (!(job.part = dataset_next(gathering->dataset, &gathering->cursor, &job.chunk)))
        return NULL;
    *size_bytes = job.part->details.size_bytes;
    return memcpy(allocated(malloc(sizeof job)), &job, sizeof job);
}

/* No query is running, so the chunk needs no lock. */
static void work(void *context, void *argument)
{
    const struct gathering *gathering = context;
    struct job *job = argument;
    for (size_t i = 0; i < GRAPH_COUNT && jfrc_chunk_load(job->chunk) == JFRC_OK; i++) {
        for (size_t source = 0; source < SOURCE_COUNT && graphs[i].sources[source].type; source++) {
            job->profiles[i][source] = profile_of_chunk(&gathering->profiles[i][source].query, job->chunk);
            if (job->profiles[i][source]->stacks.count > 0)
                break;
        }
    }
}

static void finish(void *context, void *argument)
{
    struct gathering *gathering = context;
    struct job *job = argument;
    for (size_t i = 0; i < GRAPH_COUNT; i++) {
        for (size_t source = 0; source < SOURCE_COUNT && job->profiles[i][source]; source++)
            profile_absorb(&gathering->profiles[i][source], job->profiles[i][source]);
    }
    dataset_give_back(gathering->dataset, job->part, job->chunk);
    free(job);
}

/*
 * Each graph is the page of jfrc flame, as the content of an iframe. That content is raw text up to
 * "</iframe", which the page cannot hold, since it escapes "<" in names.
 */
static void write_graphs(struct buffer *out, struct dataset *dataset)
{
    struct gathering gathering = {.dataset = dataset};
    for (size_t i = 0; i < GRAPH_COUNT; i++) {
        for (size_t source = 0; source < SOURCE_COUNT; source++) {
            const char *type = graphs[i].sources[source].type;
            gathering.profiles[i][source].title = graphs[i].title;
            gathering.profiles[i][source].query =
                (struct sample_query){.selection = dataset->selection,
                                      .types = type,
                                      .event = type,
                                      .weight = graphs[i].sources[source].weight};
        }
    }
    jfrc_pipeline_run(&(struct jfrc_pipeline){.struct_size = sizeof(struct jfrc_pipeline),
                                              .context = &gathering,
                                              .take = take,
                                              .work = work,
                                              .finish = finish});
    cursor_free(&gathering.cursor);
    for (size_t i = 0; i < GRAPH_COUNT; i++) {
        struct profile *profiles = gathering.profiles[i];
        struct profile *profile = &profiles[profiles[0].stacks.count == 0];
        if (profile->stacks.count > 0) {
            put_format(out, "<iframe title=\"%s\">", graphs[i].title);
            output_flush(out);
            profile_sort(profile);
            write_html(profile);
            put(out, "</iframe>\n");
        } else {
            put_format(out, "<p class=\"absent\">%s: no jdk.%s was recorded.</p>\n", graphs[i].title,
                       graphs[i].sources[0].type);
        }
        for (size_t source = 0; source < SOURCE_COUNT; source++)
            profile_free(&profiles[source]);
    }
}

/* Writes the page up to the mark, and returns what follows that. */
static const char *put_until(struct buffer *out, const char *rest, const char *mark)
{
    const char *place = strstr(rest, mark);
    put_bytes(out, rest, (size_t)(place - rest));
    return place + strlen(mark);
}

bool write_page(struct database *database)
{
    struct buffer out = {0};
    const char *rest = embedded_text("report/page.html");
    bool is_done = true;
    for (size_t i = 0; is_done && i < sizeof sections / sizeof *sections; i++) {
        rest = put_until(&out, rest, sections[i].mark);
        is_done = put_section(&out, database, &sections[i].section, ESCAPE_XML);
        if (strcmp(sections[i].mark, "@ABOUT@") == 0 && selection_narrows(database->dataset.selection))
            put(&out, "\n<p class=\"absent\">Only the selected events were examined.</p>");
        if (strcmp(sections[i].mark, "@ABOUT@") == 0 && database->dataset.is_incomplete)
            put(&out,
                "\n<p class=\"absent\">Some of the input is cut short or damaged, and was not examined.</p>");
    }
    if (is_done) {
        rest = put_until(&out, rest, "@GRAPHS@");
        write_graphs(&out, &database->dataset);
        put(&out, rest);
        output_flush(&out);
    }
    buffer_free(&out);
    return is_done;
}
