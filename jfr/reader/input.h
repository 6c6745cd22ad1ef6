/* A file, a block of memory or a stream, as bytes that can be looked at and then handed over. */
#ifndef JFRC_READER_INPUT_H
#define JFRC_READER_INPUT_H

#include "jfr/reader/problem.h"

/* Memory that holds a part of the input. Zeroed if that part is borrowed. */
struct jfrc_holding {
    void *base;
    size_t size_bytes;
    bool is_mapping; /* else from malloc */
};

struct jfrc_input {
    uint64_t offset;       /* of the first byte that is not yet handed over */
    const uint8_t *window; /* the bytes from `offset` on that have been looked at */
    size_t window_bytes;
    struct jfrc_holding holding; /* of the window */
    struct jfrc_problem_slot failure;

    int file;              /* or -1 */
    const uint8_t *memory; /* or NULL */
    uint64_t size_bytes;   /* of the file or memory */

    jfrc_read_fn *read; /* NULL while the file or memory is used in place */
    void *context;
    uint64_t streamed_bytes; /* of the memory */
    uint64_t max_window_bytes;
    bool has_ended;
    struct jfrc_unpack *unpack;
};

/* `input` is zeroed but for `file` and, where they apply, `memory` with its size or `read`. */
enum jfrc_status jfrc_input_start(struct jfrc_input *input);
void jfrc_input_close(struct jfrc_input *input);

/*
 * Makes the window, which may move, hold the next `wanted` bytes. Returns how many of them it holds:
 * fewer at the end, or if there is a failure.
 */
size_t jfrc_input_peek(struct jfrc_input *input, uint64_t wanted);

/*
 * Copies up to `count` of the bytes from `distance` on, and returns how many there were. For a file that maps
 * no page, which would cost more than all else that is done with a chunk that the caller passes over.
 */
size_t jfrc_input_copy(struct jfrc_input *input, uint64_t distance, void *buffer, size_t count);

/* Hands over the first `count` bytes of the window, with their memory. NULL if memory is short. */
const uint8_t *jfrc_input_take(struct jfrc_input *input, size_t count, struct jfrc_holding *taken);

void jfrc_holding_release(struct jfrc_holding *holding);

#endif
