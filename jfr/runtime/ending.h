/* How the recording of jfrc_start() ends with its process: by exit(), a halt or a crash. */
#ifndef JFRC_RUNTIME_ENDING_H
#define JFRC_RUNTIME_ENDING_H

#include <stdbool.h>

enum jfrc_ending {
    JFRC_ENDING_EXIT,  /* writes the file */
    JFRC_ENDING_CRASH, /* likewise, and without one keeps what there is */
    JFRC_ENDING_HALT,  /* only finishes the chunk */
};

/* Has this process begun the last recording? A child of vfork() or clone() may see its parent's. Signal-safe.
 */
bool jfrc_ending_is_ours(void);

/* Does nothing without a recording. */
void jfrc_ending_run(enum jfrc_ending ending);

/* Ends it from a thread that can rely on nothing. Signal-safe. */
void jfrc_ending_after_crash(void);

/* Warns if a file that is written without locks lacks chunks: it has those that a listing finds. Signal-safe.
 */
void jfrc_ending_tell_of_missing_chunks(const char *path);

/* For the thread jfrcore-tasks: does what such a thread has asked for, if anything. */
void jfrc_ending_serve(void);

/* From now on, exit() ends the recording. Repeatable. */
void jfrc_ending_watch_exit(void);

/* If set, exit() has it called before the file is written, on a thread that may use the heap. */
extern void (*_Atomic jfrc_ending_first_step)(void);

/* Says where the recording will be. Signal-safe. */
void jfrc_ending_report(int fd);

#endif
