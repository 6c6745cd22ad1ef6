/*
 * The front end cannot cope with a chunk that it fails to create: on JDK 11 its periodic thread dies, and
 * later ones stop flushing. So it is not asked to rotate while that would fail, and the open chunk grows
 * instead.
 */
#ifndef JFRC_JNI_NATIVES_ROTATION_H
#define JFRC_JNI_NATIVES_ROTATION_H

#include <stdbool.h>

/* The open chunk, or NULL. */
void jfrc_rotation_note_output(const char *path);

/* Can a file be created beside it? If not, one message says why. */
bool jfrc_rotation_is_possible(void);

#endif
