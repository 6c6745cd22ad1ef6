/* Files and descriptors. */
#ifndef JFRC_OS_FILE_H
#define JFRC_OS_FILE_H

#include <stdbool.h>

/*
 * Between these two, a write past `ulimit -f` fails with EFBIG and does not end the process. The second
 * takes what the first returned, and preserves errno. Signal-safe.
 */
bool jfrc_begin_writing(void);
void jfrc_end_writing(bool was_writing);

/* Makes the directories that `path` lies in, for their owner alone. Whoever then opens it sees a failure. */
void jfrc_make_parents(const char *path);

void jfrc_close(int file); /* accepts -1, and preserves errno */

#endif
