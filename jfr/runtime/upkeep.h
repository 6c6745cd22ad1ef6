/* Sets the recording going in this process, and keeps it flushed, rotated and on schedule. */
#ifndef JFRC_RUNTIME_UPKEEP_H
#define JFRC_RUNTIME_UPKEEP_H

#include "jfrcore.h"

/*
 * The first and the last step of a start, under the recording's lock. `blackbox` may be NULL, and the second
 * takes the status so far.
 */
enum jfrc_status jfrc_upkeep_equip(const char *blackbox);
enum jfrc_status jfrc_upkeep_launch(enum jfrc_status status, bool is_delayed);

#endif
