/* What the rough host and its judge share. */
#ifndef JFRC_TESTS_HOSTS_ROUGH_H
#define JFRC_TESTS_HOSTS_ROUGH_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#define PRECIOUS "precious"

enum {
    PRECIOUS_FILES = 8
};

/* In shared memory. */
struct scene {
    _Atomic pid_t host, child; /* for the judge to end them, if they hang */
    const char *_Atomic step;
    _Atomic int first_number, end_number; /* of the main thread's events that the last file must have */
    _Atomic bool owes_file;               /* nothing has happened that excuses a loss */
};

/* In a folder of its own. It ends the process, with status 0 unless it finds that it was harmed. */
_Noreturn void play(struct scene *given, unsigned seed);

#endif
