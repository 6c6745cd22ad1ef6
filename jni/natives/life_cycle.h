#ifndef JFRC_NATIVES_LIFE_CYCLE_H
#define JFRC_NATIVES_LIFE_CYCLE_H

/* For a jfrc_controller: wakes the front end's thread that rotates. */
void jfrc_life_cycle_on_chunk_full(void);

#endif
