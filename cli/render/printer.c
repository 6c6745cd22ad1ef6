#include "render/printer.h"

#include <stdlib.h>

enum {
    MAX_FRAGMENT_BYTES = 4096, /* a longer text is mostly copies, and quick to assemble again */
    MAX_FRAGMENT_TEXT_BYTES = 16 << 20,
};

static void forget_fragments(struct printer *printer)
{
    printer->generation++;
    printer->fragment_text.size = 0;
}

void printer_begin_chunk(struct printer *printer, struct jfrc_chunk *chunk)
{
    printer->chunk = chunk;
    if (!printer->fragments)
        printer->fragments = allocated(calloc((size_t)1 << FRAGMENT_SLOT_BITS, sizeof *printer->fragments));
    forget_fragments(printer);
    tally_free(&printer->stand_ins);
    printer->stand_in_text.size = 0;
    tally_free(&printer->forms);
    printer->form_text.size = 0;
    printer->form_type = NULL;
}

void printer_put_event(struct printer *printer, const struct print_format *format,
                       const struct jfrc_value *event)
{
    printer->event_start = printer->out.size;
    format->put_event(printer, event);
}

void printer_free(struct printer *printer)
{
    buffer_free(&printer->out);
    buffer_free(&printer->scratch);
    buffer_free(&printer->fragment_text);
    buffer_free(&printer->stand_in_text);
    tally_free(&printer->stand_ins);
    tally_free(&printer->forms);
    buffer_free(&printer->form_text);
    free(printer->fragments);
}

void printer_remember(struct printer *printer, uint64_t key, size_t start)
{
    size_t size = printer->out.size - start;
    if (size > MAX_FRAGMENT_BYTES)
        return;
    if (printer->fragment_text.size + size > MAX_FRAGMENT_TEXT_BYTES)
        forget_fragments(printer);
    *printer_slot(printer, key) = (struct fragment){
        .key = key,
        .generation = printer->generation,
        .start = (uint32_t)printer->fragment_text.size,
        .size = (uint32_t)size,
    };
    put_bytes(&printer->fragment_text, printer->out.data + start, size);
    buffer_room(&printer->fragment_text, SHORT_FRAGMENT_BYTES);
}

void printer_set_stand_in(struct printer *printer, uint32_t constant, const char *text, size_t size)
{
    uint64_t *counts = tally_get(&printer->stand_ins, &constant, sizeof constant)->counts;
    counts[0] = printer->stand_in_text.size;
    counts[1] = size;
    put_bytes(&printer->stand_in_text, text, size);
    forget_fragments(printer); /* they may show the constant as it is */
}

static bool put_stand_in(struct printer *printer, uint32_t constant)
{
    const struct tally_entry *entry = tally_find(&printer->stand_ins, &constant, sizeof constant);
    if (entry)
        put_bytes(&printer->out, printer->stand_in_text.data + entry->counts[0], entry->counts[1]);
    return entry != NULL;
}

static bool is_on_path(const struct printer *printer, uint32_t constant)
{
    for (size_t i = 0; constant && i < printer->depth; i++) {
        if (printer->path[i] == constant)
            return true;
    }
    return false;
}

enum entry printer_enter(struct printer *printer, const struct jfrc_value *value, size_t variant,
                         struct visit *visit)
{
    /* How an array is printed also depends on the field that holds it. */
    uint64_t key =
        value->constant && value->kind == JFRC_KIND_STRUCT ? printer_key(value->constant, variant) : 0;
    if (key && (printer_recall(printer, key) || put_stand_in(printer, value->constant)))
        return ENTRY_COPIED;
    if (printer->depth == PRINTER_MAX_DEPTH)
        printer->is_past_limit = true;
    if (printer->is_past_limit || is_on_path(printer, value->constant)) {
        printer->cut_count++;
        return ENTRY_CUT;
    }
    printer->path[printer->depth++] = value->constant;
    *visit = (struct visit){.key = key, .start = printer->out.size, .cut_count = printer->cut_count};
    return ENTRY_NEW;
}

void printer_leave(struct printer *printer, const struct visit *visit)
{
    printer->depth--;
    /* Where a circle is cut depends on where it was entered. */
    if (visit->key && visit->cut_count == printer->cut_count)
        printer_remember(printer, visit->key, visit->start);
}

bool is_jdk_type(const struct jfrc_type *type, const char *name)
{
    static const char current[] = "jdk.types.";
    static const char first[] = "com.oracle.jfr.types.";
    const char *full = type ? jfrc_type_name(type) : "";
    return (strncmp(full, current, strlen(current)) == 0 && strcmp(full + strlen(current), name) == 0) ||
           (strncmp(full, first, strlen(first)) == 0 && strcmp(full + strlen(first), name) == 0);
}
