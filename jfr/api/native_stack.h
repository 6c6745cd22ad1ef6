#ifndef JFRC_API_NATIVE_STACK_H
#define JFRC_API_NATIVE_STACK_H

#include "jfr/api/process.h"

enum {
    JFRC_MAX_NATIVE_FRAMES = 64
};

/*
 * The calling thread's native frames, from the one that `top` returns to, and under them the front's own.
 * Only addresses are taken here; the chunk writer names them. Call inside an open event.
 */
jfrc_ref jfrc_native_stack_ref(const struct jfrc_process *process, const void *top);

#endif
