/* The process's black box: the file that its region is mapped from. Once it is open, it stays until the end.
 */
#ifndef JFRC_BLACKBOX_BOX_H
#define JFRC_BLACKBOX_BOX_H

#include <stdbool.h>

#include "jfr/recorder/recorder.h"
#include "jfrcore_status.h"

#define JFRC_BOX_SUFFIX ".box"

/* Does nothing if the box is in that directory already. Logs why it fails. */
enum jfrc_status jfrc_box_open(struct jfrc_recorder *recorder, const char *directory);

/* Absolute, or NULL without a box. Signal-safe. */
const char *jfrc_box_directory(void);

/* Of a box that is open. */
const char *jfrc_box_path(void);

/* At exit the box stays if a recording is still running, unless this has decided the matter. */
void jfrc_box_keep_at_exit(bool keeps);

#endif
