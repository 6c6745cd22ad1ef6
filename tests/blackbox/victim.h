/*
 * What victim.c and java/Victim.java record. Each worker commits events numbered from 0, of types whose names
 * start with "test.", and after each writes how many it has committed into the ledger, a shared file.
 */
#ifndef JFRC_TESTS_BLACKBOX_VICTIM_H
#define JFRC_TESTS_BLACKBOX_VICTIM_H

#include <stdatomic.h>
#include <stdint.h>

#define LEDGER_PATH "ledger"
#define THREAD_FORMAT "worker-%d"
#define TEXT_FORMAT "the text of worker %d, number %d" /* the number is a third of the event's */

enum {
    WORKER_COUNT = 3,
    TRACED_PERIOD = 16, /* these events have a stack, which has "even" and "odd" in it by turns */
};

struct ledger {
    _Atomic uint64_t counts[WORKER_COUNT];
};

#endif
