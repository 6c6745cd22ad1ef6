#include "render/thread_history.h"

/* The counters of a thread. */
enum {
    TEXT_START,
    TEXT_BYTES,
};

enum {
    MAX_TEXT_BYTES = 8 << 20, /* about 20,000 threads; any more are shown as their own chunk has them */
};

static void carry_thread(struct thread_history *next, const struct thread_history *previous,
                         struct printer *printer, const struct print_format *format,
                         const struct jfrc_value *thread)
{
    size_t start = printer->out.size;
    printer->event_start = start;
    format->put_field_value(printer, thread);
    const char *text = printer->out.data + start;
    size_t size = printer->out.size - start;
    printer->out.size = start;

    uint64_t key = jfrc_value_key(*thread);
    const struct tally_entry *old = tally_find(&previous->threads, &key, sizeof key);
    const char *old_text = old ? previous->text.data + old->counts[TEXT_START] : NULL;
    if (old && (old->counts[TEXT_BYTES] != size || memcmp(old_text, text, size) != 0)) {
        text = old_text;
        size = old->counts[TEXT_BYTES];
        printer_set_stand_in(printer, thread->constant, text, size);
    }
    uint64_t *counts = tally_get(&next->threads, &key, sizeof key)->counts;
    counts[TEXT_START] = next->text.size;
    counts[TEXT_BYTES] = size;
    put_bytes(&next->text, text, size);
}

void thread_history_apply(struct thread_history *history, struct printer *printer,
                          const struct print_format *format, struct jfrc_chunk *chunk)
{
    if (!format->put_field_value)
        return;
    struct thread_history next = {0};
    const struct jfrc_type *type = NULL;
    bool is_thread = false;
    uint32_t count = jfrc_chunk_constant_count(chunk);
    for (uint32_t number = 1; number <= count && next.text.size < MAX_TEXT_BYTES && !printer->is_past_limit;
         number++) {
        struct jfrc_value constant = jfrc_chunk_constant(chunk, number);
        if (constant.type != type) {
            type = constant.type;
            is_thread =
                constant.kind == JFRC_KIND_STRUCT && strcmp(jfrc_type_name(type), "java.lang.Thread") == 0;
        }
        if (is_thread && constant.kind == JFRC_KIND_STRUCT)
            carry_thread(&next, history, printer, format, &constant);
    }
    thread_history_free(history);
    *history = next;
}

void thread_history_free(struct thread_history *history)
{
    tally_free(&history->threads);
    buffer_free(&history->text);
}
