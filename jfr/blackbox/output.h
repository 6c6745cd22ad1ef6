/* One run of recovery: where its chunks and notes go. Without a taker of notes, all of this is signal-safe.
 */
#ifndef JFRC_BLACKBOX_OUTPUT_H
#define JFRC_BLACKBOX_OUTPUT_H

#include "jfr/blackbox/names.h"
#include "jfr/format/bytes.h"
#include "jfr/format/header.h"
#include "jfrcore_recover.h"

struct jfrc_output;
typedef enum jfrc_status jfrc_chunk_taker(struct jfrc_output *output, struct jfrc_chunk *chunk);

struct jfrc_output {
    struct jfrc_recover_opts opts;
    jfrc_chunk_taker *take; /* if not NULL, gets the chunks in place of `opts.write`. Not signal-safe */
    uint64_t since_ns;      /* a box's finished chunks that ended before are passed over */

    enum jfrc_status status; /* after a failure nothing more is written */
    uint64_t chunk_count;
    uint64_t first_ns; /* the start of a box's first chunk, even if that was passed over */
    int passing_error; /* of a file that could not be read, but may be another time */
};

/* Hands the chunk in `bytes` to `take`. */
enum jfrc_status jfrc_output_show(struct jfrc_output *output, const struct jfrc_bytes *bytes,
                                  jfrc_chunk_taker *take);

/* Writes one chunk. `records` is what follows its header. */
void jfrc_output_put_chunk(struct jfrc_output *output, const struct jfrc_header *header,
                           const uint8_t *records);

__attribute__((format(printf, 4, 5))) void jfrc_output_note(const struct jfrc_output *output,
                                                            enum jfrc_recovery_note note, const char *path,
                                                            const char *format, ...);

/* Notes that `path` cannot be read, for the cause in errno. */
void jfrc_output_note_error(struct jfrc_output *output, const char *path);

/* False if that file is to be the output, and then the recovery has failed. */
bool jfrc_output_accept_input(struct jfrc_output *output, const char *path);

#endif
