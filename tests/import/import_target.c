#include "import_target.h"

#include <stdlib.h>
#include <string.h>

#include "jfrcore_reader.h"
#include "round_trip.h"

uint64_t imported_event_count;

struct verdict {
    bool lacks_key, has_unreadable_pool;
};

/*
 * A damaged schema may give a pool that has a layout fields of another kind, or none. So only the others are
 * judged, and only if no such pool hides them.
 */
static void judge(void *context, enum jfrc_finding finding, const struct jfrc_problem *problem)
{
    struct verdict *verdict = context;
    verdict->lacks_key |= finding == JFRC_FINDING_MISSING_KEY &&
                          strncmp(problem->text, "vm.", strlen("vm.")) == 0 &&
                          strstr(problem->text, "pool of vm.");
    verdict->has_unreadable_pool |= strstr(problem->text, "hides the pools after it") != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct jfrc_bytes result = {0};
    struct jfrc_reader *reader;
    round_trip(jfrc_cursor_over(data, size), 1 + size % 5, &result);
    if (result.size > 0 && jfrc_reader_open_memory(result.data, result.size, NULL, &reader) == JFRC_OK) {
        for (struct jfrc_chunk *chunk; (chunk = jfrc_reader_next(reader)); jfrc_chunk_destroy(chunk)) {
            struct verdict verdict = {0};
            imported_event_count += jfrc_chunk_verify(chunk, judge, &verdict);
            if (verdict.lacks_key && !verdict.has_unreadable_pool)
                abort();
        }
        jfrc_reader_destroy(reader);
    }
    jfrc_bytes_free(&result);
    return 0;
}
