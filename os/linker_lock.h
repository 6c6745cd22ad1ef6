/* The lock under which glibc's dlopen() and dlclose() run constructors and destructors. */
#ifndef JFRC_OS_LINKER_LOCK_H
#define JFRC_OS_LINKER_LOCK_H

#include <stdbool.h>

/* Looks for it, which takes it. */
void jfrc_linker_lock_find(void);

/*
 * By the calling thread; or that of dl_iterate_phdr(), for which its holder may wait. False if it has not
 * been found. Signal-safe.
 */
bool jfrc_linker_lock_is_held(void);

#endif
