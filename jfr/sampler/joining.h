/* Under `jfrc record`, the program's own jfrc_start() and jfrc_stop() share the recording that runs. */
#ifndef JFRC_SAMPLER_JOINING_H
#define JFRC_SAMPLER_JOINING_H

#include <stdbool.h>

#include "jfrcore_status.h"

/* Each returns false if there is no such recording, and else sets `*status`. `path` gets a dump at the stop.
 */
bool jfrc_launch_join(const char *path, enum jfrc_status *status);
bool jfrc_launch_leave(enum jfrc_status *status);

#endif
