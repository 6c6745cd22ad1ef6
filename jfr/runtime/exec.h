/* What the recording does around an exec(), which may fail. Both need its lock. */
#ifndef JFRC_RUNTIME_EXEC_H
#define JFRC_RUNTIME_EXEC_H

#include <stdbool.h>

/* Leaves no chunk on disk. The recording goes on, in memory. False if nothing has changed. */
bool jfrc_exec_leave_disk(void);

/* Undoes that, since a crash dump finds chunks only by their names. What was beside a black box moves. */
void jfrc_exec_return_to_disk(const char *temporary_directory);

#endif
