#include "reader_target.h"

#include <stdlib.h>

#include "profile/profile.h"
#include "render/thread_history.h"
#include "support/filter.h"

enum {
    MAX_CHUNK_BYTES = 1 << 20, /* a few bytes of zstd can stand for gigabytes */
    MAX_CHUNKS = 8,
    MAX_PRINTED_BYTES = 256 * 1024,
};

uint64_t fuzzed_event_count;

struct stream {
    const uint8_t *at;
    size_t left;
};

static enum jfrc_status read_stream(void *context, void *buffer, size_t capacity, size_t *count)
{
    struct stream *stream = context;
    *count = capacity < stream->left ? capacity : stream->left;
    memcpy(buffer, stream->at, *count);
    stream->at += *count;
    stream->left -= *count;
    return JFRC_OK;
}

static void check_finding(void *context, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    (void)finding;
    const struct jfrc_chunk_details *info = context;
    if (!problem->text[0] || problem->offset < info->offset ||
        (problem->offset > info->offset + info->size_bytes &&
         problem->offset > info->offset + info->input_size_bytes))
        abort();
}

/* Returns the number of events. */
static uint64_t print_events(struct jfrc_chunk *chunk, const struct print_format *format)
{
    static struct printer printer = {.stack_depth = 3};
    printer.utc_offset_s = jfrc_chunk_info(chunk)->utc_offset_s;
    printer.is_exact = jfrc_chunk_info(chunk)->minor % 2 == 0;
    printer.is_past_limit = false;
    printer.out.size = 0;
    printer_begin_chunk(&printer, chunk);
    struct thread_history history = {0};
    thread_history_apply(&history, &printer, format, chunk);
    thread_history_free(&history);

    struct jfrc_events_opts opts = {.struct_size = sizeof opts, .by_end_time = true};
    struct jfrc_events *events;
    if (jfrc_events_create(chunk, &opts, &events) != JFRC_OK)
        abort();
    uint64_t count = 0;
    for (struct jfrc_value event; jfrc_events_next(events, &event); count++) {
        if (printer.out.size < MAX_PRINTED_BYTES)
            printer_put_event(&printer, format, &event);
    }
    jfrc_events_destroy(events);
    /* Whatever a recording holds, no control character may reach the output. */
    for (size_t i = 0; i < printer.out.size && i < MAX_PRINTED_BYTES; i++) {
        char character = printer.out.data[i];
        if ((unsigned char)character < ' ' && character != '\n' && character != '\t')
            abort();
    }
    return count;
}

static void ignore_finding(void *context, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    (void)context;
    (void)finding;
    (void)problem;
}

/* A cut must have every event that was put in it, whatever was wrong with the chunk. */
static void cut_events(struct jfrc_chunk *chunk)
{
    struct selection *selection = selection_create();
    struct buffer bytes = {0};
    selection_set(selection, SELECT_EVENTS, "*[stackTrace!=*.x],*[texts!=x,duration>=0]", &bytes);
    selection_set(selection, SELECT_TO, "2100-01-01T00:00Z", &bytes);
    selection_set(selection, SELECT_BY, "object", &bytes);
    struct jfrc_cut_opts opts = {.struct_size = sizeof opts, .mask = jfrc_mask_secrets};
    selected_time(selection, chunk, &opts.start_ns, &opts.end_ns);
    struct jfrc_cut *cut;
    if (bytes.size > 0 || jfrc_cut_create(chunk, &opts, &cut))
        abort();
    struct selected *events = selected_create(selection, chunk, NULL);
    uint64_t count = 0;
    for (struct jfrc_value event; selected_next(events, &event); selected_group(events))
        count += jfrc_cut_add(cut, event) == JFRC_OK;
    struct jfrc_reader *reader;
    if (jfrc_cut_write(cut, write_to_buffer, &bytes) ||
        jfrc_reader_open_memory(bytes.data, bytes.size, NULL, &reader))
        abort();
    struct jfrc_chunk *copy = jfrc_reader_next(reader);
    if (!copy || jfrc_chunk_verify(copy, ignore_finding, NULL) != count)
        abort();
    jfrc_chunk_destroy(copy);
    jfrc_reader_destroy(reader);
    selected_destroy(events);
    jfrc_cut_destroy(cut);
    buffer_free(&bytes);
    selection_destroy(selection);
}

static void read_chunk(struct jfrc_chunk *chunk)
{
    uint64_t count = jfrc_chunk_verify(chunk, check_finding, (void *)jfrc_chunk_info(chunk));
    fuzzed_event_count += count;
    if (jfrc_chunk_load(chunk) != JFRC_OK)
        return;
    const struct print_format *formats[] = {&json_format, &json_lines_format, &xml_format, &text_format};
    for (size_t i = 0; i < 4; i++) {
        if (print_events(chunk, formats[i]) != count) /* ordering must neither lose nor repeat an event */
            abort();
    }

    cut_events(chunk);
    const struct jfrc_type *type;
    for (size_t i = 0; (type = jfrc_chunk_type(chunk, i)); i++)
        filter_accepts(&(struct filter){.categories = "JVM"}, type);
    struct profile profile = {.query = {selection_create(), .weight = count % 2 ? "duration" : NULL,
                                        .has_threads = true, .has_parameters = true, .has_lines = true}};
    profile_absorb(&profile, profile_of_chunk(&profile.query, chunk));
    profile_sort(&profile);
    profile_free(&profile);
    selection_destroy(profile.query.selection);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct stream stream = {data, size};
    struct jfrc_reader_opts opts = {.struct_size = sizeof opts, .max_chunk_bytes = MAX_CHUNK_BYTES};
    struct jfrc_reader *reader;
    if (size % 2 ? jfrc_reader_open_stream(read_stream, &stream, &opts, &reader)
                 : jfrc_reader_open_memory(data, size, &opts, &reader))
        abort();
    struct jfrc_chunk *chunk;
    for (int i = 0; i < MAX_CHUNKS && (chunk = jfrc_reader_next(reader)); i++) {
        read_chunk(chunk);
        jfrc_chunk_destroy(chunk);
    }
    jfrc_reader_destroy(reader);
    return 0;
}
