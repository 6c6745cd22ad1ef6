/* Reads which methods a place in compiled code belongs to. Signal-safe, and stays inside the nmethod's data.
 */
#ifndef JFRC_JNI_HOTSPOT_SCOPES_H
#define JFRC_JNI_HOTSPOT_SCOPES_H

#include <stddef.h>
#include <stdint.h>

#include "os/memory.h"

struct jfrc_scopes {
    const uint8_t *stream;
    size_t stream_bytes;
    const char *methods;
    size_t method_count;
    uint32_t next; /* where the next frame is described, or 0 */
    struct jfrc_peeker data_peeker, methods_peeker;
};

enum jfrc_scope_match {
    JFRC_SCOPE_EXACT,
    JFRC_SCOPE_NEAREST, /* it is of the code that ends next after `pc`, if there is any */
    JFRC_SCOPE_NONE,    /* the nmethod describes no place at all, like the wrapper of a native method */
};

/* `trust` is in the nmethod's data outside the code cache: one that is being made or freed points anywhere.
 */
enum jfrc_scope_match jfrc_scopes_find(struct jfrc_scopes *scopes, const char *nmethod, const char *pc,
                                       enum jfrc_trust trust);

/* Innermost first, while `scopes->next` is not 0. Returns the Method, or NULL if the data make no sense. */
const char *jfrc_scopes_read(struct jfrc_scopes *scopes, ptrdiff_t *bytecode_index);

#endif
