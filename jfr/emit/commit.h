/* Events of the types that C code has declared. */
#ifndef JFRC_EMIT_COMMIT_H
#define JFRC_EMIT_COMMIT_H

#include "jfr/runtime/event_type.h"
#include "jfrcore.h"

/* As jfrc_event_commit_at(), where an end of 0 is now. A stack trace starts in the function that `top`
 * returns to. */
enum jfrc_status jfrc_commit_values(struct jfrc_event_type *type, uint64_t start_ticks, uint64_t end_ticks,
                                    const struct jfrc_arg *args, size_t count, const void *top);

/* As jfrc_thread_prepare(). */
enum jfrc_status jfrc_commit_prepare(void);

#endif
