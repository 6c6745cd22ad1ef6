/* Runs the fuzz target on seeded mutations of a small recording; with an argument, saves that recording. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader_target.h"
#include "tests/reader/builder.h"

enum {
    ROUNDS = 3000,
    EVENTS_PER_ROUND = 24, /* without a mutation */
};

static int save(const struct jfrc_bytes *recording, const char *path)
{
    FILE *file = fopen(path, "wb");
    bool is_written = file && fwrite(recording->data, 1, recording->size, file) == recording->size;
    if (!file || fclose(file) != 0 || !is_written) {
        perror(path);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

static int mutate(const struct jfrc_bytes *recording)
{
    unsigned seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        size_t size = recording->size - (size_t)(round % 8 ? round % 2 : rand_r(&seed) % 1000);
        uint8_t *copy = malloc(size); /* of the exact size, so that the sanitizer sees an overrun */
        memcpy(copy, recording->data, size);
        /* Half of the changes go to the end, where the constants and events are. */
        for (int changes = 1 + round % 4; changes > 0; changes--) {
            size_t reach = rand_r(&seed) % 2 ? size : 500;
            copy[size - 1 - (size_t)rand_r(&seed) % reach] = (uint8_t)(rand_r(&seed) % (round % 3 ? 6 : 256));
        }
        LLVMFuzzerTestOneInput(copy, size);
        free(copy);
    }
    /* If most mutants were refused at the door, the run would show little. */
    printf("%llu events were decoded from %d mutants\n", (unsigned long long)fuzzed_event_count, ROUNDS);
    return fuzzed_event_count > ROUNDS * EVENTS_PER_ROUND / 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct builder builder = {0};
    add_sample_chunk(&builder);
    add_sample_chunk(&builder);
    int status = argc > 1 ? save(&builder.bytes, argv[1]) : mutate(&builder.bytes);
    builder_free(&builder);
    return status;
}
