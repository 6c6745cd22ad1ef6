/* One run of recovery: where its chunks and notes go. Without a taker of notes, all of this is signal-safe.
 */
#ifndef JFRC_BLACKBOX_OUTPUT_H
#define JFRC_BLACKBOX_OUTPUT_H

#include "jfr/format/header.h"
#include "jfrcore_recover.h"

struct jfrc_output {
    struct jfrc_recover_opts opts;
    enum jfrc_status status; /* after a failure nothing more is written */
    uint64_t chunk_count;
};

/* Writes one chunk. `records` is what follows its header. */
void jfrc_output_put_chunk(struct jfrc_output *output, const struct jfrc_header *header,
                           const uint8_t *records);

__attribute__((format(printf, 4, 5))) void jfrc_output_note(const struct jfrc_output *output,
                                                            enum jfrc_recovery_note note, const char *path,
                                                            const char *format, ...);

/* Notes that `path` cannot be read, for the cause in errno. */
void jfrc_output_note_error(const struct jfrc_output *output, const char *path);

/* False if that file is to be the output, and then the recovery has failed. */
bool jfrc_output_accept_input(struct jfrc_output *output, const char *path);

bool jfrc_has_suffix(const char *name, const char *suffix);

/* JDK 11 calls a chunk .part until it is finished. */
static inline bool jfrc_is_chunk_name(const char *name)
{
    return jfrc_has_suffix(name, ".jfr") || jfrc_has_suffix(name, ".part");
}

#endif
