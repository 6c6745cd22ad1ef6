/* All that goes to standard error. */
#ifndef JFRC_CLI_MESSAGE_H
#define JFRC_CLI_MESSAGE_H

#include <stdint.h>

#include "support/ending.h"

/* One line. Control characters in the arguments are made visible. */
__attribute__((format(printf, 1, 2))) void message(const char *format, ...);

/* Prints a line, removes the unfinished output file and exits with STATUS_FAILED. */
__attribute__((format(printf, 1, 2))) _Noreturn void die(const char *format, ...);

/* Lets a bar be drawn if standard error is a terminal. `total_bytes` is 0 if it is not known. */
void progress_start(uint64_t total_bytes);

/*
 * The work goes in steps, each up to a position in the input, and `share` is the part of the current one
 * that is done. Nothing is drawn in the first half second, so quick work stays silent. One thread at a time.
 */
void progress_begin_step(uint64_t end_bytes);
void progress_update(double share);
void progress_stop(void);

#endif
