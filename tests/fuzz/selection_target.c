#include "selection_target.h"

#include <stdlib.h>

#include "select/selection.h"
#include "tests/reader/builder.h"

uint64_t refused_count;
uint64_t selected_count;

static struct jfrc_chunk *sample_chunk(void)
{
    static struct builder builder;
    static struct jfrc_chunk *chunk;
    if (!chunk) {
        add_sample_chunk(&builder);
        struct jfrc_reader *reader;
        if (jfrc_reader_open_memory(builder.bytes.data, builder.bytes.size, NULL, &reader) != JFRC_OK)
            abort();
        chunk = jfrc_reader_next(reader);
        jfrc_reader_destroy(reader);
    }
    return chunk;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct selection *selection = selection_create();
    struct buffer error = {0};
    char *text = allocated(strndup((const char *)data, size));
    bool is_good = true;
    for (char *rest = text, *line; is_good && (line = strsep(&rest, "\n"));) {
        if (*line) /* "a" is --from, and the others follow as in the enum */
            is_good = selection_set(selection, SELECT_FROM + (uint8_t)(*line - 'a') % 8, line + 1, &error);
    }
    if (is_good != (error.size == 0))
        abort();
    refused_count += !is_good;
    if (is_good && selection_wants_chunk(selection, sample_chunk())) {
        struct selected *events = selected_create(selection, sample_chunk(), NULL);
        for (struct jfrc_value event; selected_next(events, &event); selected_count++) {
            selected_group(events);
            if (!selection_wants_type(selection, event.type))
                abort();
        }
        selected_destroy(events);
    }
    free(text);
    buffer_free(&error);
    selection_destroy(selection);
    return 0;
}
