/* Runs recovery's fuzz target on seeded mutations of the stored black box, and of its unfinished chunk. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader_target.h"

enum {
    ROUNDS = 600,
    LEAST_EVENTS_PER_ROUND = 10,
};

static void mutate(const char *path, unsigned *seed)
{
    static uint8_t original[1 << 16];
    FILE *file = fopen(path, "rb");
    size_t whole_size = file ? fread(original, 1, sizeof original, file) : 0;
    if (whole_size == 0 || fclose(file) != 0)
        abort();
    for (int round = 0; round < ROUNDS; round++) {
        size_t size = round % 8 ? whole_size : 1 + (size_t)rand_r(seed) % whole_size;
        uint8_t *copy = memcpy(malloc(size), original, size);
        /* Most of a box is zeros that nothing reads. */
        for (int changes = 1 + round % 4, tries = 0; changes > 0 && tries < 1000; tries++) {
            uint8_t *byte = copy + (size_t)rand_r(seed) % size;
            changes -= *byte != 0;
            *byte = *byte ? (uint8_t)(rand_r(seed) % (round % 3 ? 256 : 6)) : 0;
        }
        LLVMFuzzerTestOneInput(copy, size);
        free(copy);
    }
}

int main(void)
{
    unsigned seed = 1;
    mutate(STORED "/box/stored.box", &seed);
    mutate(STORED "/chunks/00000001.jfr", &seed);
    printf("%llu events were recovered from %d mutants\n", (unsigned long long)fuzzed_event_count,
           2 * ROUNDS);
    return fuzzed_event_count > 2 * ROUNDS * LEAST_EVENTS_PER_ROUND ? EXIT_SUCCESS : EXIT_FAILURE;
}
