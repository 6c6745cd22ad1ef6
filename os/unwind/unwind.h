/*
 * Walks a native stack by the tables that C++ exceptions use, so it needs no frame pointers. It takes no lock
 * and no memory, and reads a stack only where the kernel says that it can. Signal-safe, but it changes errno.
 */
#ifndef JFRC_OS_UNWIND_UNWIND_H
#define JFRC_OS_UNWIND_UNWIND_H

#include "os/unwind/code_map.h"

enum {
    JFRC_MAX_UNWOUND_FRAMES = 256
};

enum jfrc_unwound_end {
    JFRC_UNWOUND_WHOLE,
    JFRC_UNWOUND_TRUNCATED,
    JFRC_UNWOUND_FOREIGN, /* at code that is in no file that the map has */
    JFRC_UNWOUND_FAILED,
};

struct jfrc_unwound {
    size_t count;
    enum jfrc_unwound_end end;
    uint64_t stamp;                               /* the map's */
    uintptr_t pc, sp, fp;                         /* of the foreign frame, which is not among the addresses */
    uintptr_t addresses[JFRC_MAX_UNWOUND_FRAMES]; /* innermost first; a caller's is inside its call */
};

/* Both either stop at foreign code, or try to cross it by frame pointers. */
void jfrc_unwind_interrupted(const ucontext_t *context, bool stops_at_foreign, struct jfrc_unwound *out);

/*
 * Another thread, which is blocked in the kernel. Only two of its registers are known, so where a function
 * keeps its frame in a third, the walk searches for the return address. The result means nothing if the
 * thread has run meanwhile.
 */
void jfrc_unwind_blocked(uintptr_t pc, uintptr_t sp, bool stops_at_foreign, struct jfrc_unwound *out);

#endif
