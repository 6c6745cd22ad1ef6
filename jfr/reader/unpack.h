/* Reads a series of zstd frames as the bytes they hold. */
#ifndef JFRC_READER_UNPACK_H
#define JFRC_READER_UNPACK_H

#include "jfrcore_reader.h"

enum {
    JFRC_UNPACK_MAGIC_BYTES = 4,
};

struct jfrc_unpack;

/* True if the first JFRC_UNPACK_MAGIC_BYTES of an input begin a frame. */
bool jfrc_unpack_recognises(const uint8_t *magic);

/* `magic` was already taken from `read`. NULL if memory is short. */
struct jfrc_unpack *jfrc_unpack_create(const uint8_t *magic, jfrc_read_fn *read, void *context);
void jfrc_unpack_destroy(struct jfrc_unpack *unpack);

/* The context is a struct jfrc_unpack. */
jfrc_read_fn jfrc_unpack_read;

/* Static text on why a read failed, or NULL if none did or the source was the cause. */
const char *jfrc_unpack_error(const struct jfrc_unpack *unpack);

#endif
