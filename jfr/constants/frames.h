/*
 * Stacks have most of their frames in common, so each frame is a constant of its own, and a stack is kept
 * packed: as the keys of its frames. Only the store and the black box see either; a chunk has whole stacks.
 */
#ifndef JFRC_CONSTANTS_FRAMES_H
#define JFRC_CONSTANTS_FRAMES_H

#include "jfr/constants/value.h"

/* The key of the frame that has this value, or 0 on failure. */
typedef uint64_t jfrc_frame_keeper(void *context, struct jfrc_cursor frame);

/* The value of a frame. Empty if there is none, and then the frame reads as one without a method. */
typedef struct jfrc_cursor jfrc_frame_finder(void *context, uint64_t key);

/* These append to `out`, and make it fail if a frame cannot be kept. Signal-safe if what they call is. */
void jfrc_stack_pack(struct jfrc_cursor whole, jfrc_frame_keeper *keep, void *context,
                     struct jfrc_bytes *out);
void jfrc_stack_unpack(struct jfrc_cursor packed, jfrc_frame_finder *find, void *context,
                       struct jfrc_bytes *out);

/* The stacks in a black box of version 1 are whole. */
bool jfrc_value_is_packed(jfrc_ref ref, struct jfrc_cursor value);

/* Of a value as it is kept. The ref is of a known pool. */
const struct jfrc_layout *jfrc_layout_of(jfrc_ref ref, struct jfrc_cursor value);

#endif
