#ifndef JFRC_TESTS_IMPORT_TARGET_H
#define JFRC_TESTS_IMPORT_TARGET_H

#include <stddef.h>
#include <stdint.h>

extern uint64_t imported_event_count;

/* Imports any bytes, and aborts if a key in the result has no constant. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
