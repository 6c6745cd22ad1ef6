/* jfrc cut: a recording of the selected events, with only the constants that they use. */
#include <stdlib.h>

#include "command.h"
#include "select/occasion.h"
#include "select/selection.h"
#include "support/output.h"
#include "support/recordings.h"
#include "support/tally.h"

struct cutting {
    struct selection *selection;
    bool scrubs;
    uint64_t event_count;
    struct buffer empty_chunk; /* to write if no other is */
    bool has_chunks;           /* in the selected time */
    struct jfrc_clock clock;   /* of the last chunk that was written */
    int64_t end_ns;
    struct tally
        type_names; /* by the id of a type of constants; counter 0 is 1 more than an index in `names` */
    struct tally names;
    bool has_warned;
};

struct part {
    struct buffer bytes;
    uint64_t event_count;
};

static void require(enum jfrc_status status)
{
    if (status)
        die("cannot cut a chunk: %s", jfrc_status_text(status));
}

static void *cut_chunk(const void *context, struct jfrc_chunk *chunk)
{
    const struct cutting *cutting = context;
    struct part *part = allocated(calloc(1, sizeof *part));
    struct jfrc_cut_opts opts = {.struct_size = sizeof opts,
                                 .mask = cutting->scrubs ? jfrc_mask_secrets : NULL};
    selected_time(cutting->selection, chunk, &opts.start_ns, &opts.end_ns);
    struct jfrc_cut *cut = NULL;
    require(jfrc_cut_create(chunk, &opts, &cut));
    struct selected *events = selected_create(cutting->selection, chunk, NULL);
    for (struct jfrc_value event; selected_next(events, &event); part->event_count++)
        require(jfrc_cut_add(cut, event));
    selected_destroy(events);
    require(jfrc_cut_write(cut, write_to_buffer, &part->bytes));
    jfrc_cut_destroy(cut);
    return part;
}

/* The JDK takes a constant for one of the type that first had its type's id in the file. */
static void check_type_ids(struct cutting *cutting, const char *name, struct jfrc_chunk *chunk)
{
    const struct jfrc_type *type;
    for (size_t i = 0; (type = jfrc_chunk_type(chunk, i)) && !cutting->has_warned; i++) {
        if (jfrc_type_is_event(type) || jfrc_type_super_name(type) ||
            jfrc_type_kind(type) != JFRC_KIND_STRUCT)
            continue;
        uint64_t own = tally_get_text(&cutting->names, jfrc_type_name(type))->index + 1;
        uint64_t *first =
            tally_get(&cutting->type_names, &(uint64_t){jfrc_type_id(type)}, sizeof(uint64_t))->counts;
        *first = *first ? *first : own;
        cutting->has_warned = *first != own;
        if (cutting->has_warned)
            message("warning: %s numbers its types differently from the chunks before it, as another JDK or "
                    "a profiler does; the JDK's tools may fail on the result",
                    name);
    }
}

/*
 * The JDK keeps the constants of the chunk before for the keys that the next defines again, which is wrong if
 * that is another process's. A chunk without constants between the two makes it forget them.
 */
static void separate_processes(struct cutting *cutting, struct jfrc_chunk *chunk)
{
    const struct jfrc_clock *clock = &jfrc_chunk_info(chunk)->clock;
    if (cutting->event_count > 0 && !continues_process(&cutting->clock, cutting->end_ns, clock)) {
        struct jfrc_cut_opts opts = {.struct_size = sizeof opts,
                                     .end_ns = clock->start_ns + (clock->start_ns < INT64_MAX)};
        struct jfrc_cut *cut = NULL;
        struct buffer bytes = {0};
        require(jfrc_cut_create(chunk, &opts, &cut));
        require(jfrc_cut_write(cut, write_to_buffer, &bytes));
        jfrc_cut_destroy(cut);
        output_flush(&bytes);
        buffer_free(&bytes);
    }
    cutting->clock = *clock;
    cutting->end_ns = chunk_end_ns(chunk);
}

static void write_chunk(void *context, const char *name, struct jfrc_chunk *chunk, void *result)
{
    struct cutting *cutting = context;
    struct part *part = result;
    if (part->event_count > 0) {
        check_type_ids(cutting, name, chunk);
        separate_processes(cutting, chunk);
        output_flush(&part->bytes);
    } else if (!cutting->has_chunks) {
        put_bytes(&cutting->empty_chunk, part->bytes.data, part->bytes.size);
    }
    cutting->event_count += part->event_count;
    cutting->has_chunks = true;
    buffer_free(&part->bytes);
    free(part);
}

static int run(int argc, char **argv)
{
    struct cutting cutting = {.selection = selection_create()};
    const char *path = NULL;
    for (int option; (option = next_option(argc, argv)) != -1;) {
        if (option == 'o')
            option_text("-o", &path);
        else if (!selection_option(cutting.selection, option))
            cutting.scrubs = true;
    }
    if (!path)
        usage_error("no output is given with -o");
    if (has_ending(path, ".gz .zst .zip .xz .lz4 .bz2 .json .html"))
        usage_error("-o takes the name of a plain recording, not '%s'; pack compresses one", path);
    char **inputs = input_arguments(argv);
    output_open(path, true);
    int status =
        read_selected(cutting.selection, inputs,
                      &(struct steps){.context = &cutting, .work = cut_chunk, .finish = write_chunk});
    if (has_result(status) && !cutting.has_chunks) {
        message("no chunk is in the selected time, so nothing is written");
        status = STATUS_FAILED;
    } else if (has_result(status) && cutting.event_count == 0) {
        message("warning: no event passes the selection");
        output_flush(&cutting.empty_chunk);
    }
    buffer_free(&cutting.empty_chunk);
    tally_free(&cutting.type_names);
    tally_free(&cutting.names);
    selection_destroy(cutting.selection);
    return output_close(status);
}

const struct command cut_command = {
    .name = "cut",
    .purpose = "Write a smaller recording of the selected events",
    .arguments = "[OPTION...] FILE... -o OUT.jfr",
    .details =
        "  -o, --output OUT   the file to write, or - for standard output\n"
        "  --scrub            mask secrets in properties, variables and command lines\n" SELECTION_HELP "\n"
        "Examples:\n"
        "  jfrc cut --from 14:05 --to 14:06 app.jfr -o minute.jfr\n"
        "  jfrc cut --scrub app.jfr -o for-the-ticket.jfr\n",
    .short_options = ":ho:",
    .options =
        (const struct option[]){
            {"output", required_argument, NULL, 'o'},
            {"scrub", no_argument, NULL, 's'},
            SELECTION_OPTIONS,
            {"help", no_argument, NULL, 'h'},
            {0},
        },
    .run = run,
};
