/* What debugging information adds to a native frame: a name, a file and a line, and inlined functions. */
#ifndef JFRC_CLI_SYMBOLS_SOURCE_FRAMES_H
#define JFRC_CLI_SYMBOLS_SOURCE_FRAMES_H

#include <jfrcore_reader.h>
#include <stdbool.h>

struct source_frame {
    const char *function; /* as a symbol; NULL for the name that the recording has */
    const char *file;     /* NULL if unknown */
    uint32_t line;        /* 0 if unknown */
};

/* Takes the value of --symbols: a folder, or "off". False if it is neither. Before any of the others. */
bool source_frames_option(const char *value);

/* The rest is thread-safe. Is it a native function that may be looked up? */
bool method_has_build_id(struct jfrc_value method);

/* The innermost first. They last as long as the program. None if nothing is known of the frame. */
const struct source_frame *source_frames_of(struct jfrc_value frame, size_t *count);

/* Remembers the file of a function, by the name that a profile shows. The second gives NULL if there is none.
 */
void source_file_note(const char *name, const char *file);
const char *source_file_of(const char *name);

#endif
