/* A recorder and a directory for each test. Chunks are judged one at a time, by the reader. */
#ifndef JFRC_TESTS_RECORDER_FIXTURE_H
#define JFRC_TESTS_RECORDER_FIXTURE_H

#include <criterion/criterion.h>

#include "buffers/pool.h"
#include "buffers/writer.h"
#include "jfr/format/header.h"
#include "jfr/recorder/recorder.h"

enum {
    TEXT_ID = 500, /* a time and a string */
    NUMBERED_ID = 600,
    LATE_ID = 601, /* the same fields, but in the metadata only after announce_late_type() */
    MAX_NUMBER = 1 << 20,
};

extern struct jfrc_recorder *recorder;
extern struct jfrc_writer *writer; /* the test's own */
extern _Atomic int chunk_full_count;
extern _Atomic bool disk_hangs; /* writes wait while it is set */

void set_up(void);
void tear_down(void);
void announce_late_type(void);
void forget_late_type(void);

const char *chunk_path(int index);

/* Makes chunk `index` the output. */
void rotate_to(int index);

/* Defines the pooled string "string N" under the key N + 1, held once. */
void define_string(uint32_t number);

/*
 * Builds an event whose thread, stack and string all say its number, and returns its end. The thread and
 * the stack are held by nothing. Without `pooled`, the string is inline.
 */
const uint8_t *build(struct jfrc_writer *with, int type_id, uint32_t number, bool pooled);

/* Commits the events numbered from `from` up to `to`, and returns their size. */
uint64_t commit(struct jfrc_writer *with, int type_id, uint32_t from, uint32_t to);

struct content {
    struct jfrc_header header;
    uint64_t count, bytes; /* of numbered events */
    uint32_t lowest;
    uint64_t lost_bytes;
};

/* Fails on a key that does not resolve, a value that is wrong, or a number that any call saw before. */
struct content read_chunk(int index);

struct jfrc_header read_header(int index);

#endif
