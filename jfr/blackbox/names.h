/* The files of one life share a stem, jfrcore-PID-XXXXXX, and differ in their endings. */
#ifndef JFRC_BLACKBOX_NAMES_H
#define JFRC_BLACKBOX_NAMES_H

#include <limits.h>
#include <stdbool.h>

#define JFRC_BOX_SUFFIX ".box"
#define JFRC_CHUNKS_SUFFIX ".chunks"
#define JFRC_PACKED_SUFFIX ".jfr.zst"
#define JFRC_WINDOW_INFIX ".trigger-" /* then a number, and the last */
#define JFRC_NOTE_SUFFIX ".life"
#define JFRC_PART_SUFFIX ".part"

/* The name of a new box, by chance. False, with errno, if a name of that life would be too long. */
bool jfrc_name_box(char path[PATH_MAX], const char *directory);

/* Is it a name that we give, with that ending? Users' copies and renamed files are not ours. */
bool jfrc_is_our_name(const char *name, const char *suffix);

/* `path` with `suffix` in place of its own ending, or "" if that is too long. Returns `out`. Signal-safe. */
const char *jfrc_sibling(char out[PATH_MAX], const char *path, const char *suffix);

/* Signal-safe. */
bool jfrc_has_suffix(const char *name, const char *suffix);

/* JDK 11 calls a chunk .part until it is finished. */
static inline bool jfrc_is_chunk_name(const char *name)
{
    return jfrc_has_suffix(name, ".jfr") || jfrc_has_suffix(name, ".part");
}

/* By the names that the front end and jfrc_start() give them. Signal-safe. */
bool jfrc_is_repository_name(const char *name);

#endif
