/*
 * Says so when a program's events go nowhere although its user thinks that they are recorded. A commit of a
 * type that is off never reaches the library, so this looks when types are declared and at exit.
 */
#ifndef JFRC_RUNTIME_UNRECORDED_H
#define JFRC_RUNTIME_UNRECORDED_H

#include <link.h>
#include <stdbool.h>

/* Every copy of the library has this note, also in a program that exports no symbol. */
struct jfrc_mark {
    ElfW(Nhdr) head;
    char name[sizeof "jfrcore"];
};

/* clang-format off */
#define JFRC_MARK {{.n_namesz = sizeof "jfrcore", .n_type = 1}, "jfrcore"}
/* clang-format on */

/* The application has declared a type, and has started a recording. */
void jfrc_unrecorded_note_type(void);
void jfrc_unrecorded_note_recording(void);

/* In a child whose parent was recording. */
void jfrc_unrecorded_note_fork(void);

/* In such a child, if it has no events of its own to lose. */
void jfrc_unrecorded_forget_fork(void);

/* Why such a child has no recording, until it starts one. Else NULL. */
const char *jfrc_unrecorded_after_fork(void);

/* What only jni/ can know of the process. */
enum jfrc_foreign_runtime {
    JFRC_NO_RUNTIME,
    JFRC_RUNTIME_IS_IDLE,
    JFRC_RUNTIME_RECORDS, /* with a recorder of its own */
};

void jfrc_unrecorded_set_witness(enum jfrc_foreign_runtime (*witness)(void));

#endif
