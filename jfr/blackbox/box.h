/* The process's black box: the file that its region is mapped from. Once it is open, it stays until the end.
 */
#ifndef JFRC_BLACKBOX_BOX_H
#define JFRC_BLACKBOX_BOX_H

#include <stdbool.h>

#include "jfr/recorder/recorder.h"
#include "jfrcore_status.h"

struct jfrc_shares;

/*
 * Makes room for it first, within `bound_bytes` or for 0 the default, and gives the `shares` of that. Does
 * nothing if the box is in that directory already. Logs why it fails.
 */
enum jfrc_status jfrc_box_open(struct jfrc_recorder *recorder, const char *directory, uint64_t bound_bytes,
                               struct jfrc_shares *shares);

/* For a process that records on though it has no box: leaves word of that in the directory, if it can. */
void jfrc_box_note_absence(const char *directory);

/* Absolute, or NULL without a box. Signal-safe. */
const char *jfrc_box_directory(void);

/* Of a box that is open. */
const char *jfrc_box_path(void);

/* Takes the place of that box, whose chunks it has taken over. */
void jfrc_box_replace(const char *path);

/* For a directory whose chunks the recorder has not written itself, but has taken over. */
void jfrc_box_add_repository(const char *directory);

/*
 * Around the fork of daemon(); the parent and the child both call the second. Between the two, the box counts
 * as running though its process is gone, so nobody packs it and removes the chunks that the child takes over.
 */
void jfrc_box_lend(void);
void jfrc_box_end_loan(void);

/* The box's own directory for repositories, which this makes. NULL without a box. */
const char *jfrc_box_repositories(void);

/* Warns, once, if somebody has deleted its file. */
void jfrc_box_tell_if_deleted(void);

/* Does the path lie in that? */
bool jfrc_box_holds(const char *path);

/* The same for any box of that folder, such as a parent's whose name this one could not take. */
bool jfrc_box_folder_holds(const char *path);

/* These write to the life's record, if there is a box. Signal-safe. The last is true the first time. */
void jfrc_box_note_alive(void);
void jfrc_box_note_crash(int signal); /* 0 if it is not known. The first that is known holds */
void jfrc_box_note_survival(void);    /* of that crash */
bool jfrc_box_note_shortening(void);

/*
 * For a process that is ending, by that signal or 0: leaves a note in place of the box. If it goes on after
 * all, its next recording gets a new one. Signal-safe.
 */
void jfrc_box_leave(int signal);

/* After that, if the process lives on. Its real end leaves another. */
void jfrc_box_withdraw_note(void);

/* For an end without exit(): does that, or notes a crash in a box that is still needed. Signal-safe. */
void jfrc_box_end(int signal, bool has_recording);

/* At exit the box stays if a recording is still running, unless this has decided the matter. */
void jfrc_box_keep_at_exit(bool keeps);

#endif
