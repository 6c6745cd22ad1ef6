/* A snapshot's constants as checkpoints. Signal-safe as chunk_builder.h is. */
#ifndef JFRC_BLACKBOX_POOLS_H
#define JFRC_BLACKBOX_POOLS_H

#include "jfr/blackbox/chunk_builder.h"
#include "jfr/blackbox/snapshot.h"

/* The name of the file that has the code at `*address`, which becomes the offset in it. */
typedef const char *jfrc_code_finder(uint64_t *address);

/* Adds them all, used or not. A native frame without a name is called by its offset. */
void jfrc_builder_add_constants(struct jfrc_builder *builder, const struct jfrc_snapshot *snapshot,
                                jfrc_code_finder *find_code);

#endif
