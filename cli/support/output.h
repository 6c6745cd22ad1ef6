/* The program's one output: standard output, or a file that appears whole or not at all. */
#ifndef JFRC_CLI_OUTPUT_H
#define JFRC_CLI_OUTPUT_H

#include <stdbool.h>

#include "support/buffer.h"

/* Directs the output to `path`; "-" is standard output. Binary data is not sent to a terminal. */
void output_open(const char *path, bool is_binary);

/* For refusing to write a page under the name of something else. */
#define NOT_HTML_ENDINGS                                                                                   \
    ".svg .svgz .png .jpg .jpeg .gif .webp .pdf .json .csv .xml .jfr .gz .zst .zip .pb .pprof .collapsed " \
    ".folded"

/* True if `path` ends in one of the words of `endings`, in either case. */
bool has_ending(const char *path, const char *endings);

/* These end the program on failure, quietly if the cause is a closed pipe. */
void output_write(const void *data, size_t size);
void output_flush(struct buffer *buffer); /* writes it and empties it */

/* Flushes a buffer that has grown enough to be worth a system call. */
static inline void output_drain(struct buffer *buffer)
{
    if (buffer->size >= 64 * 1024)
        output_flush(buffer);
}

/* Ends the program quietly if its output is a pipe that nobody reads any more. */
void output_check_reader(void);

/* Puts the file in place, if there is a result. Returns `status`. */
int output_close(int status);

#endif
