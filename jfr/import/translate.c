#include "jfr/import/translate.h"

#include <string.h>

#include "jfr/constants/intern.h"
#include "jfr/format/text.h"
#include "jfr/format/utf8.h"
#include "jfr/reader/skip.h"

enum {
    MAX_DEPTH = 600, /* of structs and keys together. A path to a GC root takes 400 */
    MAX_FIELDS = 32, /* that are looked at, of a type that has a layout */
    WRITTEN_FLAGS =
        0x7fdf, /* of a class: HotSpot 11 has bits of its own above, and none has ACC_SUPER in Java */
};

/* Where values go. */
struct target {
    struct jfrc_translator *translator;
    struct jfrc_foreign_pools *pools; /* in which keys are sought first */
    struct jfrc_bytes *out;
    struct jfrc_bytes *held; /* gets each ref that is written; may be NULL */
};

static jfrc_ref translate_key(struct target from, const struct jfrc_type *type, uint64_t key);

static void note_lack(struct jfrc_translator *translator, const struct jfrc_type *type, uint64_t key)
{
    if (key != 0) {
        translator->lacks_key = true;
        translator->lacking_type = type;
    }
}

/* A string's own bytes, wherever they are kept. */
static struct jfrc_cursor read_string(struct target target, struct jfrc_cursor *in)
{
    static const uint8_t null = JFRC_STRING_NULL;
    struct jfrc_translator *translator = target.translator;
    const uint8_t *start = in->at;
    uint64_t key = jfrc_cursor_skip_string(in);
    if (!in->failed && *start != JFRC_STRING_POOLED)
        return (struct jfrc_cursor){.at = start, .end = in->at};
    const struct jfrc_type *strings = in->failed ? NULL : translator->schema->string_type;
    const struct jfrc_foreign_constant *found =
        strings ? jfrc_foreign_pools_find(target.pools, strings->id, key) : NULL;
    if (!found && strings)
        note_lack(translator, strings, key);
    if (found && *jfrc_foreign_value(target.pools, found).at != JFRC_STRING_POOLED)
        return jfrc_foreign_value(target.pools, found);
    return (struct jfrc_cursor){.at = &null, .end = &null + 1};
}

static void put_key(struct target target, const struct jfrc_type *type, struct jfrc_cursor *in)
{
    jfrc_ref ref = translate_key(target, type, jfrc_cursor_varint(in));
    jfrc_bytes_put_varint(target.out, jfrc_ref_key(ref));
    if (target.held && ref && jfrc_ref_pool(ref) < JFRC_POOL_ID_COUNT)
        jfrc_bytes_put(target.held, &ref, sizeof ref);
}

static void put_field(struct target target, const struct jfrc_field *field, struct jfrc_cursor *in);

static void put_value(struct target target, const struct jfrc_type *type, struct jfrc_cursor *in)
{
    struct jfrc_cursor bytes = *in;
    if (type->kind == JFRC_KIND_STRUCT) {
        if (++target.translator->depth > MAX_DEPTH)
            jfrc_cursor_fail(in);
        for (size_t i = 0; i < type->field_count && !in->failed; i++)
            put_field(target, &type->fields[i], in);
        target.translator->depth--;
        return;
    }
    if (type->kind == JFRC_KIND_STRING) {
        bytes = read_string(target, in);
    } else {
        jfrc_skip_value(in, type);
        bytes.end = in->at;
    }
    jfrc_bytes_put(target.out, bytes.at, jfrc_cursor_left(&bytes));
}

static void put_field(struct target target, const struct jfrc_field *field, struct jfrc_cursor *in)
{
    const struct jfrc_translator *translator = target.translator;
    size_t count = field->is_array ? jfrc_cursor_count(in) : 1;
    if (field->is_array)
        jfrc_bytes_put_varint(target.out, count);
    for (; count > 0 && !in->failed; count--) {
        if (field->is_pooled) {
            put_key(target, field->type, in);
        } else if (field->time_unit == JFRC_TIME_TICKS && field->type->kind == JFRC_KIND_LONG) {
            int64_t ticks = (int64_t)jfrc_cursor_varint(in);
            ticks = field->flags & JFRC_FIELD_IS_TIMESTAMP ? jfrc_tick_map_time(translator->ticks, ticks)
                                                           : jfrc_ticks_scale(ticks, translator->span_rate);
            jfrc_bytes_put_varint(target.out, (uint64_t)ticks);
        } else {
            put_value(target, field->type, in);
        }
    }
}

/* As our own side writes it, so that equal texts are equal constants. HotSpot's UTF-8 is the modified kind.
 */
static void put_standard_text(struct target target, struct jfrc_cursor *in, bool is_symbol)
{
    struct jfrc_cursor string = read_string(target, in);
    struct jfrc_bytes scratch = {0};
    uint8_t tag = jfrc_cursor_byte(&string);
    size_t length = 0;
    const char *text = NULL;
    if (tag == JFRC_STRING_UTF8) {
        length = jfrc_cursor_count(&string);
        jfrc_bytes_put(&scratch, string.at, length);
        text = scratch.size ? (const char *)scratch.data : "";
        length = scratch.size ? jfrc_utf8_from_modified((char *)scratch.data, length) : 0;
    } else {
        text = jfrc_text_decode(&string, tag, &scratch, &length);
    }
    if (is_symbol && text && length == 0)
        jfrc_bytes_put(target.out, (const uint8_t[]){JFRC_STRING_UTF8, 0}, 2);
    else
        jfrc_bytes_put_utf8(target.out, text, length);
    target.out->failed |= scratch.failed;
    jfrc_bytes_free(&scratch);
}

static bool fits_part(const struct jfrc_part *part, const struct jfrc_field *field)
{
    enum jfrc_kind kind = field->type->kind;
    if (part->form == JFRC_PART_FRAMES)
        return field->is_array && !field->is_pooled && kind == JFRC_KIND_STRUCT;
    if (field->is_array)
        return false;
    if (field->is_pooled)
        return jfrc_pool_of_type(field->type->name) ==
                   (part->form == JFRC_PART_KEY ? part->target : JFRC_POOL_ID_COUNT) &&
               part->form != JFRC_PART_TEXT;
    return part->form == JFRC_PART_TEXT ? kind == JFRC_KIND_STRING
                                        : part->form == JFRC_PART_NUMBER && kind <= JFRC_KIND_LONG;
}

/* Which of a type's fields each part of our layout is. */
struct matching {
    const struct jfrc_type *type;
    const struct jfrc_layout *layout;
    int field_of_part[JFRC_MAX_PARTS]; /* -1 for none */
};

static struct matching match(const struct jfrc_type *type, const struct jfrc_layout *layout)
{
    struct matching matching = {.type = type, .layout = layout};
    for (size_t part = 0; part < layout->part_count; part++) {
        matching.field_of_part[part] = -1;
        for (size_t i = 0; i < type->field_count && i < MAX_FIELDS; i++) {
            if (strcmp(type->fields[i].name, layout->parts[part].name) == 0 &&
                fits_part(&layout->parts[part], &type->fields[i]))
                matching.field_of_part[part] = (int)i;
        }
    }
    return matching;
}

/* HotSpot sometimes never describes a method of a class that is unloaded, and tools fail on a frame without
 * one. */
static void put_method_of_frame(struct target target, const struct jfrc_type *type, struct jfrc_cursor in)
{
    struct jfrc_translator *translator = target.translator;
    struct jfrc_constants *constants = translator->constants;
    jfrc_ref ref = translate_key(target, type, jfrc_cursor_varint(&in));
    if (!ref && translator->is_last_try && !translator->unloaded_method) {
        jfrc_ref made = jfrc_intern_remark(constants, "unloadedMethod").method;
        translator->unloaded_method = made && jfrc_constants_hold(constants, made) ? made : 0;
    }
    jfrc_bytes_put_varint(target.out, jfrc_ref_key(ref ? ref : translator->unloaded_method));
}

static void put_parts(struct target target, const struct matching *matching, struct jfrc_cursor *in);

static void put_part(struct target target, const struct jfrc_layout *layout, const struct jfrc_part *part,
                     const struct jfrc_field *field, struct jfrc_cursor in)
{
    if (part->form == JFRC_PART_FRAMES) {
        struct matching frame = match(field->type, &jfrc_frame_layout);
        size_t count = jfrc_cursor_count(&in);
        for (jfrc_bytes_put_varint(target.out, count); count > 0; count--)
            put_parts(target, &frame, &in);
    } else if (layout == &jfrc_frame_layout && part->form == JFRC_PART_KEY && part->target == JFRC_METHODS) {
        put_method_of_frame(target, field->type, in);
    } else if (field->is_pooled) {
        put_key(target, field->type, &in);
    } else if (part->form == JFRC_PART_TEXT) {
        put_standard_text(target, &in, layout == &jfrc_layouts[JFRC_SYMBOLS]);
    } else {
        uint64_t number = jfrc_field_holds_varints(field) ? jfrc_cursor_varint(&in) : jfrc_cursor_byte(&in);
        bool is_class_flags = layout == &jfrc_layouts[JFRC_CLASSES] && strcmp(part->name, "modifiers") == 0;
        jfrc_bytes_put_varint(target.out, is_class_flags                       ? number & WRITTEN_FLAGS
                                          : field->type->kind == JFRC_KIND_INT ? (uint32_t)number
                                                                               : number);
    }
}

/* Moves `in` past one value, which is known to be whole. */
static void put_parts(struct target target, const struct matching *matching, struct jfrc_cursor *in)
{
    const struct jfrc_type *type = matching->type;
    const uint8_t *starts[MAX_FIELDS];
    for (size_t i = 0; i < type->field_count; i++) {
        if (i < MAX_FIELDS)
            starts[i] = in->at;
        jfrc_skip_field(in, &type->fields[i]);
    }
    for (size_t part = 0; part < matching->layout->part_count; part++) {
        int i = matching->field_of_part[part];
        if (i < 0)
            jfrc_bytes_put_byte(target.out, 0); /* which is null, none and false */
        else
            put_part(target, matching->layout, &matching->layout->parts[part], &type->fields[i],
                     (struct jfrc_cursor){.at = starts[i], .end = in->at});
    }
}

/*
 * HotSpot's key for a class or a method is its number for it. A thread's need not be. One that is ending has
 * lost its group, and must not take the place of what is known.
 */
static struct jfrc_identity identity_of(enum jfrc_pool_id pool, uint64_t key, const struct jfrc_bytes *value)
{
    if (pool != JFRC_THREADS || value->failed)
        return (struct jfrc_identity){pool == JFRC_CLASSES || pool == JFRC_METHODS ? key : 0, true};
    struct jfrc_cursor parts = {.at = value->data, .end = value->data + value->size};
    for (size_t i = 0; i < JFRC_THREAD_ID_PART; i++)
        jfrc_part_read(&jfrc_layouts[pool].parts[i], &parts, NULL, NULL);
    uint64_t java_id = jfrc_cursor_varint(&parts), group_key = jfrc_cursor_varint(&parts);
    return (struct jfrc_identity){java_id, group_key != 0};
}

static void put_schema_value(struct target target, const struct jfrc_type *type, struct jfrc_cursor in)
{
    struct jfrc_bytes *out = target.out, value = {0}, held = {0};
    put_value((struct target){target.translator, target.pools, &value, &held}, type, &in);
    jfrc_bytes_put_varint(out, type->id);
    jfrc_bytes_put_varint(out, held.size / sizeof(jfrc_ref));
    for (size_t i = 0; i < held.size / sizeof(jfrc_ref); i++)
        jfrc_bytes_put_varint(out, ((const jfrc_ref *)held.data)[i]);
    jfrc_bytes_put_varint(out, value.size);
    jfrc_bytes_put(out, value.data, value.size);
    out->failed |= value.failed || held.failed || in.failed;
    jfrc_bytes_free(&value);
    jfrc_bytes_free(&held);
}

/* A frame type's key is our fixed number for its text. It is no constant of the store. */
static jfrc_ref translate_frame_type(struct jfrc_cursor value)
{
    struct jfrc_bytes scratch = {0};
    size_t length, key = 0;
    uint8_t tag = jfrc_cursor_byte(&value);
    const char *text = jfrc_text_decode(&value, tag, &scratch, &length);
    while (key < JFRC_FRAME_UNKNOWN && !(text && length == strlen(jfrc_frame_type_names[key]) &&
                                         memcmp(text, jfrc_frame_type_names[key], length) == 0))
        key++;
    jfrc_bytes_free(&scratch);
    return jfrc_ref_of(JFRC_POOL_ID_COUNT, key);
}

static jfrc_ref translate_constant(struct target from, const struct jfrc_type *type, uint64_t key,
                                   struct jfrc_cursor in)
{
    struct jfrc_translator *translator = from.translator;
    enum jfrc_pool_id pool = jfrc_pool_of_type(type->name);
    if (pool == JFRC_POOL_ID_COUNT)
        return translate_frame_type(in);
    struct jfrc_bytes value = {0};
    struct target target = {translator, from.pools, &value, NULL};
    if (pool == JFRC_SCHEMA_POOLS) {
        put_schema_value(target, type, in);
    } else if (pool == JFRC_STRINGS) {
        return 0; /* Java gives the keys of that pool, and no field of the VM's refers to it */
    } else {
        struct matching matching = match(type, &jfrc_layouts[pool]);
        put_parts(target, &matching, &in);
    }
    /* The last part keeps apart loaders that are alike. The boot loader has no class, and is the only one. */
    if (pool == JFRC_CLASS_LOADERS && value.size > 0 && !value.failed && value.data[0] != 0) {
        value.size--;
        jfrc_bytes_put_varint(&value, ~key);
    }
    jfrc_ref ref = 0;
    struct jfrc_identity identity = identity_of(pool, key, &value);
    identity.is_current &= !translator->lacks_key;
    if (!translator->lacks_key || translator->is_last_try)
        ref = jfrc_constants_identify(translator->constants, pool, identity, &value);
    jfrc_bytes_free(&value);
    return ref && jfrc_constants_hold(translator->constants, ref) ? ref : 0;
}

static jfrc_ref translate_key(struct target from, const struct jfrc_type *type, uint64_t key)
{
    struct jfrc_translator *translator = from.translator;
    struct jfrc_foreign_constant *constant = jfrc_foreign_pools_find(from.pools, type->id, key);
    if (!constant && key != 0 && translator->is_last_try) {
        from.pools = from.pools == &translator->current ? &translator->previous : &translator->current;
        constant = jfrc_foreign_pools_find(from.pools, type->id, key);
    }
    if (!constant) { /* 0 is a key like any other in a pool that has it */
        note_lack(translator, type, key);
        return 0;
    }
    constant->idle_chunks = 0;
    if (constant->state != JFRC_UNTRANSLATED || translator->depth >= MAX_DEPTH)
        return constant->ref; /* which is null in a circle */
    bool lacked_key = translator->lacks_key;
    translator->lacks_key = false;
    translator->depth++;
    constant->state = JFRC_TRANSLATING;
    constant->ref = translate_constant(from, type, key, jfrc_foreign_value(from.pools, constant));
    constant->state = translator->lacks_key && !translator->is_last_try ? JFRC_UNTRANSLATED : JFRC_TRANSLATED;
    translator->depth--;
    translator->lacks_key |= lacked_key;
    return constant->ref;
}

jfrc_ref jfrc_translate_key(struct jfrc_translator *translator, const struct jfrc_type *type, uint64_t key)
{
    return translate_key((struct target){.translator = translator, .pools = &translator->current}, type, key);
}

/* The rate that takes the event's start to its end, so that the end maps as any time does. */
static double rate_during(const struct jfrc_tick_map *ticks, const struct jfrc_type *type,
                          struct jfrc_cursor in)
{
    int64_t start = (int64_t)jfrc_cursor_varint(&in), duration = (int64_t)jfrc_cursor_varint(&in), end;
    if (ticks->count == 0)
        return 1;
    if (type->field_count < 2 || strcmp(type->fields[1].name, "duration") != 0 || duration <= 0 ||
        __builtin_add_overflow(start, duration, &end))
        return ticks->rate;
    int64_t our_duration;
    bool is_far = __builtin_sub_overflow(jfrc_tick_map_time(ticks, end), jfrc_tick_map_time(ticks, start),
                                         &our_duration);
    return is_far ? ticks->rate : (double)our_duration / (double)duration;
}

void jfrc_translate_event(struct jfrc_translator *translator, const struct jfrc_type *type,
                          struct jfrc_cursor *in, struct jfrc_bytes *out)
{
    translator->span_rate = rate_during(translator->ticks, type, *in);
    put_value((struct target){translator, &translator->current, out, NULL}, type, in);
}
