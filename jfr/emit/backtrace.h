#ifndef JFRC_EMIT_BACKTRACE_H
#define JFRC_EMIT_BACKTRACE_H

#include "jfr/runtime/process.h"

enum {
    JFRC_MAX_NATIVE_FRAMES = 64
};

/*
 * The calling thread's native frames, from the one that `top` returns to, and under them the controller's
 * own. Only addresses are taken here; the chunk writer names them. Call inside an open event.
 */
jfrc_ref jfrc_backtrace_ref(const struct jfrc_process *process, const void *top);

#endif
