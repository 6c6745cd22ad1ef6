/* The C events of every program here. expected.py works out the same values. */
#ifndef COMPAT_EVENTS_H
#define COMPAT_EVENTS_H

#include <stdio.h>
#include <stdlib.h>

#include "jfrcore.h"

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "not true: %s\n", #condition), exit(1)))

/* Declares the types and turns their stack traces on. */
void prepare_events(void);

/* Commits a compat.Inline and a compat.Declared for each of ten numbers. */
void commit_ten(int first);

/* The same on a new thread named "c-worker". */
void commit_ten_on_worker(int first);

#endif
