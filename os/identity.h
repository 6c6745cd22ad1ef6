/* What our threads mean for a program that changes its user or its groups. */
#ifndef JFRC_OS_IDENTITY_H
#define JFRC_OS_IDENTITY_H

#include <stdbool.h>

/*
 * The C library repeats setuid() and its like on every thread, and ends the process if their results differ.
 * They may once capset() or PR_SET_KEEPCAPS, which are for one thread, have been used. So this is true, and
 * the caller must make the system call itself, if it is the application's only thread, and ours have other
 * rights to such calls or have been left out before. Signal-safe.
 */
bool jfrc_must_change_ids_alone(void);

#endif
