/* Finishes the chunks that any recorder left unfinished, cut or damaged, and passes whole ones on. */
#ifndef JFRC_BLACKBOX_FROM_CHUNKS_H
#define JFRC_BLACKBOX_FROM_CHUNKS_H

#include "jfr/blackbox/output.h"
#include "jfr/format/bytes.h"

/* The chunk before, which lends its types and its clock to one that has none yet. Starts zeroed. */
struct jfrc_lender {
    struct jfrc_header header;
    struct jfrc_bytes descriptor; /* the owner frees it */
};

/* All chunks of `reader`. `path` is for notes. */
void jfrc_recover_chunks(struct jfrc_output *output, const char *path, struct jfrc_reader *reader,
                         struct jfrc_lender *lender);

#endif
