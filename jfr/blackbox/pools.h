/* A snapshot's constants as checkpoints. Signal-safe as mend.h is. */
#ifndef JFRC_BLACKBOX_POOLS_H
#define JFRC_BLACKBOX_POOLS_H

#include "jfr/blackbox/mend.h"
#include "jfr/blackbox/rebuild.h"

/* Adds them all, used or not. A native frame without a name is called by its offset. */
void jfrc_mend_add_constants(struct jfrc_mend *mend, const struct jfrc_snapshot *snapshot,
                             jfrc_code_finder *find_code);

#endif
