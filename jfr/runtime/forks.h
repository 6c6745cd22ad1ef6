/* What becomes of the recording at a fork(): the child of daemon() gets it, and any other forgets it. */
#ifndef JFRC_RUNTIME_FORKS_H
#define JFRC_RUNTIME_FORKS_H

#include <stdbool.h>

/* Before a recording, under no lock. The first call takes the dynamic linker's. */
void jfrc_forks_warm_up(void);

/* After that. ThreadSanitizer, and LeakSanitizer alone, end or hang a child of ours that starts a thread. */
bool jfrc_forks_bear_no_thread(void);

#endif
