/* libFuzzer's entry point: each line of the input is a letter for a part of a selection, and its text. */
#ifndef JFRC_TESTS_SELECTION_TARGET_H
#define JFRC_TESTS_SELECTION_TARGET_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Of all calls so far. */
extern uint64_t refused_count;
extern uint64_t selected_count;

#endif
