#ifndef JFRC_NATIVES_LIFE_CYCLE_H
#define JFRC_NATIVES_LIFE_CYCLE_H

/* A jfrc_chunk_full_hook: wakes the front end's thread that rotates. */
void jfrc_life_cycle_on_chunk_full(void);

/* Makes jfr_is_enabled() true. */
void jfrc_life_cycle_enable(void);

#endif
