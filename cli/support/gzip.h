/* Undoes gzip. libarchive would do it too, but never checks the checksum. */
#ifndef JFRC_CLI_GZIP_H
#define JFRC_CLI_GZIP_H

#include <jfrcore_reader.h>

struct gzip;

struct gzip *gzip_create(jfrc_read_fn *read, void *context);
void gzip_destroy(struct gzip *gzip);

/* Returns the number of bytes, or 0 at the end. `*error` is then why it ended early, or NULL. */
size_t gzip_read(struct gzip *gzip, void *buffer, size_t capacity, const char **error);

#endif
