/*
 * The JDK keeps a constant's value for as long as each following chunk defines its key again. Only
 * threads change under one key, so to give the JDK's values is to show a renamed thread as it first was.
 */
#ifndef JFRC_CLI_THREAD_HISTORY_H
#define JFRC_CLI_THREAD_HISTORY_H

#include "render/printer.h"
#include "support/tally.h"

/* Starts zeroed. */
struct thread_history {
    struct tally threads; /* the previous chunk's, by key */
    struct buffer text;
};

/* Call after printer_begin_chunk(). Gives the printer a stand-in for each thread that has changed. */
void thread_history_apply(struct thread_history *history, struct printer *printer,
                          const struct print_format *format, struct jfrc_chunk *chunk);

/* Also makes it ready for another recording. */
void thread_history_free(struct thread_history *history);

#endif
