/*
 * The one selection of events, which every command takes with the same options. docs/selection.md has the
 * rules. A command goes through these steps:
 *
 *   1. selection_create(), and selection_option() for each option that is not its own;
 *   2. read_selected(); or, if it reads chunks itself, selection_prepare() first and selection_conclude()
 * last;
 *   3. for each chunk, in any thread, selected_create() and selected_next().
 */
#ifndef JFRC_CLI_SELECTION_H
#define JFRC_CLI_SELECTION_H

#include <getopt.h>
#include <jfrcore_reader.h>

#include "support/buffer.h"

enum selection_part {
    SELECT_FROM = 0x100, /* past the letters, which are the commands' own options */
    SELECT_TO,
    SELECT_THREAD,
    SELECT_EVENTS,
    SELECT_CATEGORIES,
    SELECT_DURING,
    SELECT_BY,
    SELECT_SUBJECT, /* like SELECT_EVENTS, for a command that is about certain types; both must pass */
};

/* For a command's table of options and its help. --by is only for those that can show groups. */
/* clang-format off */
#define SELECTION_OPTIONS                                       \
    {"from", required_argument, NULL, SELECT_FROM},             \
    {"to", required_argument, NULL, SELECT_TO},                 \
    {"thread", required_argument, NULL, SELECT_THREAD},         \
    {"events", required_argument, NULL, SELECT_EVENTS},         \
    {"categories", required_argument, NULL, SELECT_CATEGORIES}, \
    {"during", required_argument, NULL, SELECT_DURING}
#define BY_OPTION {"by", required_argument, NULL, SELECT_BY}
/* clang-format on */

#define SELECTION_HELP                                                                  \
    "\nSelection:\n"                                                                    \
    "  --from TIME        events that end from then on: 2026-03-01T14:05:00Z, 14:05,\n" \
    "                     +90s after the start, or -5m before the end\n"                \
    "  --to TIME          events that end before then\n"                                \
    "  --thread GLOB      a thread's name, #ID, or 'virtual'; may be repeated\n"        \
    "  --events LIST      types by full or simple name, with * and ?, and with\n"       \
    "                     conditions: 'JavaMonitorEnter[duration>10ms],File*'\n"        \
    "  --categories LIST  types in these categories\n"                                  \
    "  --during LIST      what a thread did while such an event was open on it\n"
#define BY_HELP                                                                        \
    "  --by TYPE.FIELD    split by that field of the event that was open; or by the\n" \
    "                     event's own FIELD, or by 'thread'\n"

struct selected;
struct selection;
struct steps;

/* Selects every event, until it is narrowed. */
struct selection *selection_create(void);
void selection_destroy(struct selection *selection);

/* Sets one part. False if `text` is wrong, with the reason in `error`. */
bool selection_set(struct selection *selection, enum selection_part part, const char *text,
                   struct buffer *error);

/* The same for the option that next_option() gave, with a usage error. False for any other option. */
bool selection_option(struct selection *selection, int option);

bool selection_has(const struct selection *selection, enum selection_part part);

/* False if every event passes. */
bool selection_narrows(const struct selection *selection);

/*
 * Reads `inputs` (as read_recordings() takes them) for what no single chunk tells, if the selection needs
 * that: when they start and end, and which events were open when. A pipe is then kept in a temporary file,
 * so that it can be read again. Bad input is left for that second reading to report. False if there was no
 * chunk to count a time by.
 */
bool selection_prepare(struct selection *selection, char **inputs);

/*
 * After the last chunk, and before the result is shown. Reports a type or field that no chunk had, and then
 * returns STATUS_USAGE; else returns `status`.
 */
int selection_conclude(struct selection *selection, int status);

/* read_recordings() between those two, without the chunks that the selection has no use for. */
int read_selected(struct selection *selection, char **inputs, const struct steps *steps);

/* ---- Once it is prepared. Threads may share a selection; each chunk is for one at a time. ---- */

/* False if the chunk is outside the selected time. It reads only the header, so ask before loading. */
bool selection_wants_chunk(const struct selection *selection, const struct jfrc_chunk *chunk);

/* The selected time, in ns since 1970; INT64_MIN and INT64_MAX where it is open. */
void selection_window(const struct selection *selection, int64_t *from_ns, int64_t *to_ns);

/* The part of the chunk's time that is selected. If there is none, it does not end after it starts. */
void selected_time(const struct selection *selection, const struct jfrc_chunk *chunk, int64_t *start_ns,
                   int64_t *end_ns);

/* False if no event of the type can pass. */
bool selection_wants_type(const struct selection *selection, const struct jfrc_type *type);

/* Looks for the selection's names among the chunk's types. selected_create() does this itself. */
void selection_check_names(struct selection *selection, struct jfrc_chunk *chunk);

/* As jfrc_events_create() and its kin, for a loaded chunk. `opts` may be NULL. */
struct selected *selected_create(struct selection *selection, struct jfrc_chunk *chunk,
                                 const struct jfrc_events_opts *opts);
void selected_destroy(struct selected *selected);
bool selected_next(struct selected *selected, struct jfrc_value *event);

/* The value of --by for the last event, or NULL if it has none. Not escaped; valid until the next call. */
const char *selected_group(struct selected *selected);

/* Ends the program if --by has made too many groups. */
void check_group_count(size_t count);

/* The size of the last event in the file. */
uint64_t selected_size(const struct selected *selected);

#endif
