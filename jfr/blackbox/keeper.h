/* The thread jfrcore-boxes, which looks after the box's folder, and the running process's share of that. */
#ifndef JFRC_BLACKBOX_KEEPER_H
#define JFRC_BLACKBOX_KEEPER_H

#include "jfr/recorder/recorder.h"

/* Is told, with no lock held, that the repository has passed its share. */
typedef void jfrc_excess_hook(void);

/*
 * Opens the process's box as jfrc_box_open() does, and starts the thread. `bound_bytes` is 0 to leave the
 * bound as it is.
 */
enum jfrc_status jfrc_keeper_start(struct jfrc_recorder *recorder, const char *directory,
                                   uint64_t bound_bytes, jfrc_excess_hook *on_excess);

/* The thread waits some seconds for this, so as not to compete with our start-up. */
void jfrc_keeper_note_started(void);

/* As it was asked for, or 0. */
uint64_t jfrc_keeper_bound(void);

/* Where the next chunk goes. Only chunks in the box's own directory are bounded. */
void jfrc_keeper_note_chunk(const char *path);

/* How much the open chunk may take, and the finished ones together. 0 is no limit. */
uint64_t jfrc_keeper_chunk_bytes(void);
uint64_t jfrc_keeper_finished_bytes(void);

/* Says, once, that chunks are dropped for that. */
void jfrc_keeper_note_shortening(void);

#endif
