/* The profile of a recording that jfrc_start() runs: samples, and the periodic events about the process. */
#ifndef JFRC_SAMPLER_NATIVE_H
#define JFRC_SAMPLER_NATIVE_H

#include "jfr/runtime/recording.h"

/* It does nothing for a recording whose options have no interval, unless the process is to name itself. */
extern const struct jfrc_companion jfrc_native_profile;

/* From now on, each chunk has a jfrcore.Process. */
void jfrc_native_name_process(void);

#endif
