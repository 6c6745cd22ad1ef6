/* libFuzzer's entry point: reads the input as a recording, in all the ways that jfrc does. */
#ifndef JFRC_TESTS_READER_TARGET_H
#define JFRC_TESTS_READER_TARGET_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* How many events all calls so far have decoded. */
extern uint64_t fuzzed_event_count;

#endif
