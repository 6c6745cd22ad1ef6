/* Files without a name in $TMPDIR, which vanish with the program. A failure ends it. */
#ifndef JFRC_CLI_TEMPORARY_H
#define JFRC_CLI_TEMPORARY_H

#include <stddef.h>

/* Returns a descriptor for reading and writing. */
int temporary_create(void);
void temporary_append(int file, const void *data, size_t size);

#endif
