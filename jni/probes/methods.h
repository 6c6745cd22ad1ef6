/* The names of the methods that have probes. Code may outlive its class, so a number is for good.
 * Thread-safe. */
#ifndef JFRC_PROBES_METHODS_H
#define JFRC_PROBES_METHODS_H

#include "jfr/constants/intern.h"
#include "os/hash_table.h"

struct jfrc_probed_method {
    UT_hash_handle hh;
    uint32_t number;
    uint16_t lengths[3];
    char texts[]; /* class, name and descriptor, each with a NUL after it */
};

/* The same names always get the same number. 0 if the table is full or memory ran out. */
uint32_t jfrc_probed_method_number(const struct jfrc_text names[3]);

/* Takes no lock. NULL for a number that was never given out. */
const struct jfrc_probed_method *jfrc_probed_method(uint32_t number);

#endif
