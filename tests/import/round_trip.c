#include "round_trip.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jfr/format/header.h"
#include "jfr/import/importer.h"
#include "jfr/recorder/recorder.h"

enum {
    CLOCK_OFFSET = 32,
    CLOCK_BYTES = 32,
};

/* Up to `count` records. If the first is not whole, all the rest. */
static struct jfrc_cursor next_piece(struct jfrc_cursor *records, size_t count)
{
    struct jfrc_cursor piece = *records;
    for (; count > 0 && jfrc_cursor_left(records) > 0; count--) {
        uint64_t size = jfrc_cursor_varint(&(struct jfrc_cursor){records->at, records->end, false});
        records->at += size > 0 && size <= jfrc_cursor_left(records) ? size : jfrc_cursor_left(records);
    }
    piece.end = records->at;
    return piece;
}

static void record(struct jfrc_recorder *recorder, struct jfrc_importer *importer, struct jfrc_cursor chunk,
                   size_t records_a_piece, struct jfrc_bytes *out)
{
    char path[64];
    int file = memfd_create("chunk", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    jfrc_recorder_set_output(recorder, path);
    jfrc_recorder_begin(recorder);
    for (struct jfrc_cursor records = {chunk.at + JFRC_HEADER_BYTES, chunk.end, false};
         jfrc_cursor_left(&records) > 0;)
        jfrc_importer_read(importer, next_piece(&records, records_a_piece), JFRC_IMPORT_ENDS_OUR_CHUNK);
    jfrc_importer_end_chunk(importer);
    jfrc_recorder_end(recorder);
    off_t size = lseek(file, 0, SEEK_END);
    uint8_t *copy = jfrc_bytes_extend(out, (size_t)size);
    if (size < JFRC_HEADER_BYTES || pread(file, copy, (size_t)size, 0) != size)
        abort();
    memcpy(copy + CLOCK_OFFSET, chunk.at + CLOCK_OFFSET, CLOCK_BYTES);
    close(file);
}

void round_trip(struct jfrc_cursor recording, size_t records_a_piece, struct jfrc_bytes *out)
{
    static const struct jfrc_tick_map same_clock;
    struct jfrc_recorder *recorder = jfrc_recorder_create(NULL);
    jfrc_pool_set_blocking(jfrc_recorder_pool(recorder), true);
    struct jfrc_importer *importer =
        jfrc_importer_create(jfrc_recorder_pool(recorder), jfrc_recorder_constants(recorder), &same_clock);
    struct jfrc_header header;
    while (jfrc_cursor_left(&recording) >= JFRC_HEADER_BYTES && jfrc_header_decode(recording.at, &header) &&
           header.size_bytes <= jfrc_cursor_left(&recording) && header.metadata_offset < header.size_bytes &&
           header.size_bytes > JFRC_HEADER_BYTES) {
        struct jfrc_cursor chunk = jfrc_cursor_over(recording.at, header.size_bytes);
        recording.at = chunk.end;
        struct jfrc_cursor descriptor =
            next_piece(&(struct jfrc_cursor){chunk.at + header.metadata_offset, chunk.end, false}, 1);
        jfrc_cursor_skip_varints(&descriptor, 5); /* size, type, time, duration and id */
        struct jfrc_schema *schema;
        if (jfrc_schema_parse(descriptor.at, jfrc_cursor_left(&descriptor), &schema) != JFRC_OK)
            continue;
        jfrc_importer_set_schema(importer, schema);
        jfrc_recorder_set_metadata(recorder, descriptor.at, jfrc_cursor_left(&descriptor), false);
        record(recorder, importer, chunk, records_a_piece, out);
    }
    jfrc_importer_destroy(importer);
    jfrc_recorder_destroy(recorder);
}
