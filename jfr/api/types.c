#include "jfr/api/types.h"

#include <pthread.h>
#include <stdlib.h>

#include "buffers/os.h"
#include "jfr/api/descriptor.h"
#include "jfr/api/process.h"
#include "jfr/api/utf8.h"
#include "jfr/log.h"
#include "jfr/recorder/clock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct jfrc_event_type *_Atomic first;
static bool is_recording; /* without a front */

struct jfrc_event_type *jfrc_types_first(void)
{
    return first;
}

/* The length of the identifier that `text` starts with. */
static size_t identifier_bytes(const char *text)
{
    static const char allowed[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$";
    return text[0] >= '0' && text[0] <= '9' ? 0 : strspn(text, allowed);
}

static bool is_text(const char *text)
{
    return !text ||
           (strlen(text) <= JFRC_MAX_DEFINITION_TEXT_BYTES && jfrc_utf8_is_valid(text, strlen(text)));
}

static bool is_name(const char *name, bool allows_dots)
{
    size_t length = name && is_text(name) ? identifier_bytes(name) : 0;
    return length > 0 &&
           (name[length] == '\0' || (allows_dots && name[length] == '.' && is_name(name + length + 1, true)));
}

static const char *find_field_fault(const struct jfrc_event_def *def, size_t index, bool is_own)
{
    const struct jfrc_field_def *field = &def->fields[index];
    if (!is_name(field->name, false))
        return "a field's name is not an identifier";
    if (!jfrc_value_info(field->type) || (field->type == JFRC_VALUE_THREAD && !is_own))
        return "a field's type is not a jfrc_value_type";
    if (!is_text(field->label))
        return "a field's label is not UTF-8, or is too long";
    bool is_taken = jfrc_descriptor_has_common_field(field->name);
    for (size_t i = 0; i < index; i++)
        is_taken |= strcmp(def->fields[i].name, field->name) == 0;
    return is_taken ? "two fields have one name, or one has that of a field that all events have" : NULL;
}

static const char *find_fault(const struct jfrc_event_def *def, bool is_own)
{
    if (!is_name(def->name, true))
        return "its name is not identifiers joined by dots";
    if (jfrc_descriptor_has_builtin_type(def->name))
        return "its name is that of a built-in type";
    if (!is_text(def->label) || !is_text(def->category) || !is_text(def->description))
        return "its label, category or description is not UTF-8, or is too long";
    const char *fault = def->field_count > 0 && !def->fields ? "its fields are NULL" : NULL;
    for (size_t i = 0; i < def->field_count && !fault; i++)
        fault = find_field_fault(def, i, is_own);
    return fault;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_def(const struct jfrc_event_def *a, const struct jfrc_event_def *b)
{
    bool same = same_text(a->label, b->label) && same_text(a->category, b->category) &&
                same_text(a->description, b->description) && a->field_count == b->field_count;
    for (size_t i = 0; same && i < a->field_count; i++)
        same = same_text(a->fields[i].name, b->fields[i].name) &&
               same_text(a->fields[i].label, b->fields[i].label) && a->fields[i].type == b->fields[i].type;
    return same;
}

/* Measures `text` while `*at` is NULL, and copies it there after. */
static const char *keep(const char *text, char **at, size_t *bytes)
{
    if (!text)
        return NULL;
    *bytes += strlen(text) + 1;
    char *copy = *at;
    if (copy)
        *at = stpcpy(copy, text) + 1;
    return copy;
}

static size_t keep_texts(const struct jfrc_event_def *from, struct jfrc_event_def *to,
                         struct jfrc_field_def *fields, char *at)
{
    size_t bytes = 0;
    *to = (struct jfrc_event_def){
        .struct_size = sizeof *to, .fields = fields, .field_count = from->field_count};
    to->name = keep(from->name, &at, &bytes);
    to->label = keep(from->label, &at, &bytes);
    to->category = keep(from->category, &at, &bytes);
    to->description = keep(from->description, &at, &bytes);
    for (size_t i = 0; i < from->field_count; i++) {
        fields[i].name = keep(from->fields[i].name, &at, &bytes);
        fields[i].label = keep(from->fields[i].label, &at, &bytes);
        fields[i].type = from->fields[i].type;
    }
    return bytes;
}

/* One allocation holds it all, since the library that declared it may be unloaded. */
static struct jfrc_event_type *create(const struct jfrc_event_def *def)
{
    struct jfrc_field_def unused[JFRC_MAX_EVENT_FIELDS];
    size_t text_bytes = keep_texts(def, &(struct jfrc_event_def){0}, unused, NULL);
    struct jfrc_event_type *type = calloc(1, sizeof *type + def->field_count * sizeof unused[0] + text_bytes);
    if (!type)
        return NULL;
    struct jfrc_field_def *fields = (struct jfrc_field_def *)(type + 1);
    keep_texts(def, &type->def, fields, (char *)(fields + def->field_count));

    /* The size, the type, and the four fields that all events have; a string's head is no longer than a
     * number. */
    type->max_fixed_bytes = JFRC_PADDED_BYTES + (5 + def->field_count) * JFRC_VARINT_MAX_BYTES;
    for (size_t i = 0; i < def->field_count; i++)
        type->encodings[i] = (uint8_t)jfrc_value_info(fields[i].type)->encoding;
    type->is_enabled = true;
    return type;
}

/* Needs the lock. */
static void offer_metadata(void)
{
    struct jfrc_bytes descriptor = {0};
    jfrc_descriptor_write(first, &descriptor);
    if (descriptor.failed || jfrc_recorder_set_metadata(jfrc_process_if_any()->recorder, descriptor.data,
                                                        descriptor.size, false) != JFRC_OK)
        jfrc_log(JFRC_LOG_ERROR, "out of memory: new event types will be missing from the recording");
    jfrc_bytes_free(&descriptor);
}

/* Needs the lock. A front that has been offered the type switches it itself. */
static void update(struct jfrc_event_type *type)
{
    if (jfrc_process_front()) {
        if (!type->was_offered)
            type->is_on = !type->is_own && jfrc_is_recording();
        return;
    }
    type->id = type->own_id;
    if (is_recording)
        type->threshold_ticks = (uint64_t)((double)type->threshold_ns / JFRC_NS_PER_SECOND *
                                           (double)jfrc_clock_ticks_per_second());
    type->is_on = is_recording && type->is_enabled;
}

/* Needs the lock. */
static enum jfrc_status find_or_add(const struct jfrc_event_def *def, bool is_own,
                                    struct jfrc_event_type **out)
{
    size_t count = 0;
    struct jfrc_event_type *_Atomic *end = &first;
    for (struct jfrc_event_type *type; (type = *end); end = &type->next, count++) {
        if (strcmp(type->def.name, def->name) != 0)
            continue;
        if (!same_def(&type->def, def))
            return JFRC_ERROR_ARGUMENT;
        *out = type;
        return JFRC_OK;
    }
    struct jfrc_event_type *type = count < JFRC_MAX_EVENT_TYPES ? create(def) : NULL;
    if (!type)
        return count < JFRC_MAX_EVENT_TYPES ? JFRC_ERROR_MEMORY : JFRC_ERROR_LIMIT;
    type->own_id = JFRC_FIRST_OWN_EVENT_ID + count;
    type->is_own = is_own;
    *end = *out = type;
    if (is_recording)
        offer_metadata();
    update(type);
    return JFRC_OK;
}

static enum jfrc_status declare(const struct jfrc_event_def *given, bool is_own, struct jfrc_event_type **out)
{
    struct jfrc_event_def def = {0};
    if (!jfrc_read_sized(&def, sizeof def, given))
        return JFRC_ERROR_ARGUMENT;
    bool too_wide = def.field_count > JFRC_MAX_EVENT_FIELDS;
    const char *fault = too_wide ? "it has too many fields"
                        : out    ? find_fault(&def, is_own)
                                 : "`out` is NULL";
    enum jfrc_status status = too_wide ? JFRC_ERROR_LIMIT : JFRC_ERROR_ARGUMENT;
    if (!fault) {
        jfrc_process_watch_forks();
        pthread_mutex_lock(&lock);
        status = find_or_add(&def, is_own, out);
        pthread_mutex_unlock(&lock);
        fault = status == JFRC_ERROR_ARGUMENT ? "another type has that name" : jfrc_status_text(status);
    }
    if (status != JFRC_OK)
        jfrc_log(JFRC_LOG_ERROR, "cannot declare the event type '%.200s': %s", def.name ? def.name : "",
                 fault);
    return status;
}

enum jfrc_status jfrc_event_declare(const struct jfrc_event_def *def, struct jfrc_event_type **out)
{
    return declare(def, false, out);
}

struct jfrc_event_type *jfrc_types_declare_own(const struct jfrc_event_def *def)
{
    struct jfrc_event_type *type = NULL;
    declare(def, true, &type);
    return type;
}

struct jfrc_event_type *jfrc_event_site_declare(struct jfrc_event_site *site,
                                                const struct jfrc_event_def *def)
{
    static const unsigned char refused = 0;
    struct jfrc_event_type *type = NULL;
    if (!site || __atomic_load_n(&site->flag, __ATOMIC_ACQUIRE) == &refused)
        return NULL;
    declare(def, false, &type);
    /* Release: pairs with the acquires in JFRC_EVENT. */
    __atomic_store_n(&site->type, type, __ATOMIC_RELEASE);
    __atomic_store_n(&site->flag, type ? (const unsigned char *)(uintptr_t)&type->is_on : &refused,
                     __ATOMIC_RELEASE);
    return type;
}

/* Takes the lock if it returns JFRC_OK. */
static enum jfrc_status begin_change(const struct jfrc_event_type *type)
{
    if (!type) {
        jfrc_log(JFRC_LOG_ERROR, "cannot change a setting of the event type NULL");
        return JFRC_ERROR_ARGUMENT;
    }
    pthread_mutex_lock(&lock);
    if (!type->was_offered)
        return JFRC_OK;
    pthread_mutex_unlock(&lock);
    jfrc_log(JFRC_LOG_WARNING, "the settings of %s are the JVM's now: change them in its recording",
             type->def.name);
    return JFRC_ERROR_STATE;
}

static void end_change(struct jfrc_event_type *type)
{
    update(type);
    pthread_mutex_unlock(&lock);
}

enum jfrc_status jfrc_event_set_enabled(struct jfrc_event_type *type, bool enabled)
{
    enum jfrc_status status = begin_change(type);
    if (status == JFRC_OK) {
        type->is_enabled = enabled;
        end_change(type);
    }
    return status;
}

enum jfrc_status jfrc_event_set_threshold(struct jfrc_event_type *type, uint64_t threshold_ns)
{
    enum jfrc_status status = begin_change(type);
    if (status == JFRC_OK) {
        type->threshold_ns = threshold_ns < INT64_MAX / 16 ? threshold_ns : INT64_MAX / 16; /* 18 years */
        end_change(type);
    }
    return status;
}

enum jfrc_status jfrc_event_set_stack_trace(struct jfrc_event_type *type, bool with_stack_trace)
{
    enum jfrc_status status = begin_change(type);
    if (status == JFRC_OK) {
        type->has_stack_trace = with_stack_trace;
        end_change(type);
    }
    return status;
}

bool jfrc_event_is_enabled(const struct jfrc_event_type *type)
{
    return type && type->is_on;
}

void jfrc_types_offer_metadata(void)
{
    pthread_mutex_lock(&lock);
    offer_metadata();
    pthread_mutex_unlock(&lock);
}

void jfrc_types_set_recording(bool recording)
{
    pthread_mutex_lock(&lock);
    is_recording = recording;
    if (recording)
        offer_metadata(); /* again, if a type came in between */
    for (struct jfrc_event_type *type = first; type; type = type->next)
        update(type);
    pthread_mutex_unlock(&lock);
}

void jfrc_types_unbind(void)
{
    pthread_mutex_lock(&lock);
    for (struct jfrc_event_type *type = first; type; type = type->next) {
        type->id = 0;
        update(type);
    }
    pthread_mutex_unlock(&lock);
}

void jfrc_type_bind(struct jfrc_event_type *type, uint64_t id, bool is_on)
{
    pthread_mutex_lock(&lock);
    type->was_offered = true;
    /* A commit that sees the id goes on without another look at the switch. */
    type->is_on = is_on && type->is_on;
    type->id = id;
    type->is_on = is_on;
    pthread_mutex_unlock(&lock);
}

struct jfrc_event_type *jfrc_types_find(uint64_t id)
{
    struct jfrc_event_type *type = first;
    while (type && !(type->was_offered && type->id == id))
        type = type->next;
    return type;
}

void jfrc_types_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_recording = false;
    for (struct jfrc_event_type *type = first; type; type = type->next) {
        type->was_offered = false;
        update(type);
    }
}
