#include "jfr/import/importer.h"

#include <stdlib.h>
#include <string.h>

#include "buffers/writer.h"
#include "jfr/format/event.h"
#include "jfr/format/header.h"
#include "jfr/import/masking.h"
#include "jfr/import/translate.h"
#include "jfr/reader/skip.h"
#include "os/log.h"

struct jfrc_importer {
    struct jfrc_pool *pool;
    struct jfrc_writer *writer;
    struct jfrc_schema *schema;
    const struct jfrc_type *loss_type, *flush_type, *repeated_type; /* each may be NULL */
    struct jfrc_translator translator;
    struct jfrc_bytes waiting; /* whole records */
    struct jfrc_bytes unused;  /* of struct eager: constants to translate although no event asks */
    struct jfrc_bytes fields;
    uint64_t incomplete_count;
    struct jfrc_bytes excluded; /* of uint64_t: the keys that we have for those threads */
};

struct eager {
    uint64_t type_id, key;
};

struct jfrc_importer *jfrc_importer_create(struct jfrc_pool *pool, struct jfrc_constants *constants,
                                           const struct jfrc_tick_map *ticks)
{
    struct jfrc_importer *importer = calloc(1, sizeof *importer);
    if (!importer || !(importer->writer = jfrc_writer_create(pool))) {
        free(importer);
        return NULL;
    }
    importer->pool = pool;
    importer->translator = (struct jfrc_translator){.constants = constants, .ticks = ticks, .span_rate = 1};
    return importer;
}

void jfrc_importer_destroy(struct jfrc_importer *importer)
{
    if (!importer)
        return;
    jfrc_writer_destroy(importer->writer);
    jfrc_foreign_pools_free(&importer->translator.current, importer->translator.constants);
    jfrc_foreign_pools_free(&importer->translator.previous, importer->translator.constants);
    if (importer->translator.unloaded_method)
        jfrc_constants_release(importer->translator.constants, importer->translator.unloaded_method);
    jfrc_schema_destroy(importer->schema);
    jfrc_bytes_free(&importer->waiting);
    jfrc_bytes_free(&importer->unused);
    jfrc_bytes_free(&importer->excluded);
    jfrc_bytes_free(&importer->fields);
    free(importer);
}

void jfrc_importer_set_schema(struct jfrc_importer *importer, struct jfrc_schema *schema)
{
    jfrc_schema_destroy(importer->schema);
    importer->translator.schema = importer->schema = schema;
    importer->loss_type = jfrc_schema_find_name(schema, "jdk.DataLoss");
    importer->flush_type = jfrc_schema_find_name(schema, "jdk.Flush");
    importer->repeated_type = jfrc_schema_find_name(schema, "jdk.DeprecatedInvocation");
}

static uint64_t *find_excluded(const struct jfrc_importer *importer, uint64_t thread_key)
{
    uint64_t *keys = (uint64_t *)importer->excluded.data;
    for (size_t i = 0; i < importer->excluded.size / sizeof *keys; i++) {
        if (keys[i] == thread_key)
            return &keys[i];
    }
    return NULL;
}

void jfrc_importer_exclude(struct jfrc_importer *importer, uint64_t java_id, bool excluded)
{
    struct jfrc_bytes *list = &importer->excluded;
    uint64_t key = jfrc_ref_key(jfrc_ref_of_vm_id(JFRC_THREADS, java_id)),
             *gone = find_excluded(importer, key);
    if (!gone && excluded && list->size == JFRC_IMPORT_MAX_EXCLUDED * sizeof key)
        gone = (uint64_t *)list->data;
    if (gone) {
        list->size -= sizeof key;
        memmove(gone, gone + 1, list->size - (size_t)((uint8_t *)gone - list->data));
    }
    if (excluded && key)
        jfrc_bytes_put(list, &key, sizeof key);
    list->failed = false;
}

struct record {
    const uint8_t *start;
    uint64_t type_id;
    struct jfrc_cursor body;
};

/* False at the end, and where the rest is no whole record. */
static bool next_record(struct jfrc_cursor *records, struct record *record)
{
    struct jfrc_cursor head = *records;
    uint64_t size = jfrc_cursor_varint(&head), type_id = jfrc_cursor_varint(&head);
    if (head.failed || size > jfrc_cursor_left(records) || size < (size_t)(head.at - records->at))
        return false;
    *record = (struct record){records->at, type_id, {.at = head.at, .end = records->at + size}};
    records->at += size;
    return true;
}

static size_t size_of(const struct record *record)
{
    return (size_t)(record->body.end - record->start);
}

static void read_checkpoint(struct jfrc_importer *importer, struct jfrc_cursor in, unsigned flags)
{
    jfrc_cursor_skip_varints(&in, 3); /* the time, the duration, and the way to the one before */
    jfrc_cursor_byte(&in);
    for (size_t pool_count = jfrc_cursor_count(&in); pool_count > 0 && !in.failed; pool_count--) {
        const struct jfrc_type *type = jfrc_schema_find_id(importer->schema, jfrc_cursor_varint(&in));
        if (!type)
            return;
        /* A thread's new name must reach the events that Java writes for it. The last three are few, and a
         * later chunk may need them. */
        enum jfrc_pool_id pool = jfrc_pool_of_type(type->name);
        bool is_eager = pool == JFRC_THREADS || (pool == JFRC_METHODS && flags & JFRC_IMPORT_ALL_METHODS) ||
                        pool == JFRC_CLASS_LOADERS || pool == JFRC_MODULES || pool == JFRC_PACKAGES;
        for (size_t count = jfrc_cursor_count(&in); count > 0 && !in.failed; count--) {
            struct eager which = {type->id, jfrc_cursor_varint(&in)};
            struct jfrc_cursor value = in;
            jfrc_skip_value(&in, type);
            value.end = in.at;
            if (!in.failed &&
                jfrc_foreign_pools_add(&importer->translator.current, type->id, which.key, value) && is_eager)
                jfrc_bytes_put(&importer->unused, &which, sizeof which);
        }
    }
}

static void translate_unused(struct jfrc_importer *importer)
{
    struct jfrc_translator *translator = &importer->translator;
    struct eager *all = (struct eager *)importer->unused.data;
    size_t kept = 0;
    for (size_t i = 0; i < importer->unused.size / sizeof *all; i++) {
        const struct jfrc_type *type = jfrc_schema_find_id(importer->schema, all[i].type_id);
        translator->lacks_key = false;
        if (type)
            jfrc_translate_key(translator, type, all[i].key);
        if (translator->lacks_key && !translator->is_last_try)
            all[kept++] = all[i];
    }
    importer->unused.size = kept * sizeof *all;
    importer->unused.failed = false;
}

/* 0 if the type has no such field. */
static uint64_t number_in(const struct jfrc_type *type, const char *field_name, struct jfrc_cursor in)
{
    for (size_t i = 0; i < type->field_count && strcmp(type->fields[i].name, field_name) != 0; i++)
        jfrc_skip_field(&in, &type->fields[i]);
    return jfrc_cursor_varint(&in);
}

static bool is_excluded(const struct jfrc_importer *importer, const struct jfrc_type *type)
{
    const struct jfrc_bytes *fields = &importer->fields;
    return importer->excluded.size > 0 && !fields->failed &&
           find_excluded(importer,
                         number_in(type, "eventThread", jfrc_cursor_over(fields->data, fields->size)));
}

static void commit(struct jfrc_importer *importer, const struct jfrc_type *type, size_t original_bytes)
{
    const struct jfrc_bytes *fields = &importer->fields;
    struct jfrc_writer *writer = importer->writer;
    size_t max_bytes = JFRC_PADDED_BYTES + JFRC_VARINT_MAX_BYTES + fields->size;
    if (fields->failed || max_bytes > JFRC_RECORD_MAX_BYTES) {
        jfrc_pool_add_loss(importer->pool, original_bytes);
        return;
    }
    if (jfrc_buffer_room(jfrc_writer_buffer(writer)) < max_bytes && !jfrc_writer_refill(writer, 0, max_bytes))
        return;
    struct jfrc_buffer *buffer = jfrc_writer_buffer(writer);
    uint8_t *start = buffer->data + jfrc_buffer_end(buffer);
    uint8_t *at = jfrc_varint_put(jfrc_record_begin(start, max_bytes), type->id);
    if (fields->size > 0)
        at = mempcpy(at, fields->data, fields->size);
    jfrc_record_end(start, at);
    jfrc_buffer_commit(buffer, at);
    if (jfrc_writer_is_oversized(writer)) {
        jfrc_writer_refill(writer, 0, 0);
        jfrc_bytes_free(&importer->fields);
    }
}

/* Every constant that it uses is held, so no event need be open meanwhile. */
static void import_event(struct jfrc_importer *importer, const struct jfrc_type *type, struct record record)
{
    struct jfrc_translator *translator = &importer->translator;
    bool was_last_try = translator->is_last_try;
    translator->is_last_try |= importer->waiting.size + size_of(&record) > JFRC_IMPORT_MAX_WAITING_BYTES;
    translator->lacks_key = false;
    jfrc_bytes_clear(&importer->fields);
    jfrc_translate_event(translator, type, &record.body, &importer->fields);
    importer->fields.failed |= record.body.failed;
    if (translator->lacks_key && !translator->is_last_try) {
        jfrc_bytes_put(&importer->waiting, record.start, size_of(&record));
        if (importer->waiting.failed)
            jfrc_pool_add_loss(importer->pool, size_of(&record));
    } else if (!is_excluded(importer, type)) {
        importer->incomplete_count += translator->lacks_key;
        if (translator->lacks_key)
            jfrc_log(JFRC_LOG_DEBUG, "an imported %s lacks a constant of %s", type->name,
                     translator->lacking_type->name);
        jfrc_mask_fields(type, &importer->fields);
        commit(importer, type, size_of(&record));
    }
    translator->is_last_try = was_last_try;
}

static void read_events(struct jfrc_importer *importer, struct jfrc_cursor records, unsigned flags)
{
    for (struct record record; next_record(&records, &record);) {
        if (record.type_id == JFRC_TYPE_METADATA || record.type_id == JFRC_TYPE_CHECKPOINT)
            continue;
        const struct jfrc_type *type = jfrc_schema_find_id(importer->schema, record.type_id);
        if (!type || !type->is_event || (flags & JFRC_IMPORT_SHEDS && type != importer->loss_type))
            jfrc_pool_add_loss(importer->pool, size_of(&record));
        else if (type == importer->loss_type) /* its loss is ours, and is told with ours */
            jfrc_pool_add_loss(importer->pool, number_in(type, "amount", record.body));
        else if (type != importer->flush_type && /* which would tell of our polling */
                 (type != importer->repeated_type || flags & JFRC_IMPORT_ENDS_OUR_CHUNK))
            import_event(importer, type, record);
    }
    jfrc_pool_add_loss(importer->pool, jfrc_cursor_left(&records));
}

static void retry_waiting(struct jfrc_importer *importer)
{
    translate_unused(importer);
    struct jfrc_bytes waiting = importer->waiting;
    importer->waiting = (struct jfrc_bytes){0};
    read_events(importer, jfrc_cursor_over(waiting.data, waiting.size), JFRC_IMPORT_ENDS_OUR_CHUNK);
    jfrc_bytes_free(&waiting);
}

/* Constants first, since they are written after their events. */
void jfrc_importer_read(struct jfrc_importer *importer, struct jfrc_cursor records, unsigned flags)
{
    struct record record;
    for (struct jfrc_cursor all = records; next_record(&all, &record);) {
        if (record.type_id == JFRC_TYPE_CHECKPOINT)
            read_checkpoint(importer, record.body, flags);
    }
    retry_waiting(importer);
    read_events(importer, records, flags);
}

void jfrc_importer_stop_waiting(struct jfrc_importer *importer)
{
    importer->translator.is_last_try = true;
    retry_waiting(importer);
    importer->translator.is_last_try = false;
}

void jfrc_importer_end_chunk(struct jfrc_importer *importer)
{
    struct jfrc_translator *translator = &importer->translator;
    jfrc_importer_stop_waiting(importer);
    jfrc_foreign_pools_inherit(&translator->current, &translator->previous);
    jfrc_foreign_pools_free(&translator->previous, translator->constants);
    translator->previous = translator->current;
    translator->current = (struct jfrc_foreign_pools){0};
}

struct jfrc_import_state jfrc_importer_state(const struct jfrc_importer *importer)
{
    return (struct jfrc_import_state){importer->waiting.size,
                                      jfrc_foreign_pools_bytes(&importer->translator.current),
                                      importer->incomplete_count};
}
