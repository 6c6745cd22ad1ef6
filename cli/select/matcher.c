#include "select/matcher.h"

#include "render/printer.h"
#include "select/fields.h"

/* The counters of a type. */
enum {
    FIRST_FITTING,
    FITTING_COUNT,
};

/* What is known of a constant, in two bits for the start of the path and two for its end. */
enum {
    IS_JUDGED = 1,
    DOES_HOLD = 2,
    PATH_END_SHIFT = 2,
};

/* Why the condition makes no sense for the field, or NULL. */
static const char *misuse(const struct condition *condition, const struct jfrc_field *field)
{
    bool is_ordered = condition->outcomes != IF_EQUAL;
    if (jfrc_type_kind(jfrc_field_type(field)) == JFRC_KIND_BOOLEAN)
        return is_ordered || (strcmp(condition->text, "true") != 0 && strcmp(condition->text, "false") != 0)
                   ? "is true or false"
                   : NULL;
    if (!field_is_number(field))
        return is_ordered ? "is no number, so it takes only = and !=" : NULL;
    if (jfrc_field_flags(field) & JFRC_FIELD_IS_TIMESTAMP)
        return condition->moment.kind != MOMENT_UTC ? "takes a time with a zone, such as 2026-03-01T14:05Z"
                                                    : NULL;
    enum dimension given = condition->quantity.dimension;
    if (field_dimension(field) == DIMENSION_TIME)
        return !condition->is_quantity || (given != DIMENSION_TIME && condition->quantity.amount != 0)
                   ? "takes a duration with a unit, such as 10ms"
                   : NULL;
    if (!condition->is_quantity) /* a glob is tried on the digits */
        return is_ordered || !strpbrk(condition->text, "*?") ? "takes a number" : NULL;
    return given == DIMENSION_TIME ? "is no duration" : NULL;
}

bool pattern_fits(const struct pattern *pattern, const struct jfrc_type *type, struct doubt *doubt)
{
    if (!type_matches(pattern->glob, type)) {
        if (jfrc_type_is_event(type))
            doubt_note_type(doubt, pattern->name, jfrc_type_name(type));
        return false;
    }
    for (size_t i = 0; i < pattern->condition_count; i++) {
        const struct condition *condition = &pattern->conditions[i];
        const struct jfrc_field *field = path_field(type, condition->path, doubt);
        const char *reason = field ? misuse(condition, field) : NULL;
        if (reason)
            doubt_note(doubt, DOUBT_USE, 0, "%s.%s %s", jfrc_type_name(type), condition->field, reason);
        if (!field || reason)
            return false;
    }
    return true;
}

bool patterns_fit(const struct patterns *patterns, const struct jfrc_type *type)
{
    for (size_t i = 0; i < patterns->count; i++) {
        if (pattern_fits(&patterns->items[i], type, NULL))
            return true;
    }
    return false;
}

/* One condition that is being tried. */
struct trial {
    const struct condition *condition;
    struct buffer *text;
    struct buffer *verdicts;
    size_t index; /* among the pattern's conditions */
    size_t count;
};

static bool number_holds(const struct condition *condition, struct jfrc_value value)
{
    long double number;
    if (!value_number(value, &number))
        return false;
    long double wanted = condition->quantity.amount;
    if (!condition->is_quantity)
        wanted = (long double)condition->moment.ns;
    else if (value.kind >= JFRC_KIND_FLOAT) /* so that 0.1 equals what a program stored as 0.1 */
        wanted = value.kind == JFRC_KIND_FLOAT ? (float)wanted : (double)wanted;
    return condition->outcomes & (number < wanted ? IF_LESS : number > wanted ? IF_GREATER : IF_EQUAL);
}

static bool text_holds(const struct trial *trial, struct jfrc_value value)
{
    trial->text->size = 0;
    return put_value_text(trial->text, value) &&
           glob_matches(trial->condition->glob, buffer_text(trial->text));
}

static bool holds(const struct trial *trial, struct jfrc_value value, const char *path, bool is_first);

static bool holds_afresh(const struct trial *trial, struct jfrc_value value, const char *path)
{
    const struct condition *condition = trial->condition;
    if (value.kind == JFRC_KIND_ARRAY) {
        struct jfrc_members members = jfrc_value_members(value);
        for (struct jfrc_value member; jfrc_members_next(&members, &member);) {
            if (member.kind == JFRC_KIND_STRUCT && !*path && is_jdk_type(member.type, "StackFrame"))
                member = jfrc_value_field(member, "method");
            /* At the path's end nothing is opened further, since constants can nest without limit. */
            bool nests = member.kind == JFRC_KIND_ARRAY || (!*path && is_jdk_type(member.type, "StackTrace"));
            if (!nests && holds(trial, member, path, false))
                return true;
        }
        return false;
    }
    if (*path) {
        /* Files have slashes in the names of classes, and people write dots. */
        bool is_class_name = value.kind == JFRC_KIND_STRUCT && strcmp(path, "name") == 0 &&
                             strcmp(jfrc_type_name(value.type), "java.lang.Class") == 0;
        return (is_class_name && text_holds(trial, value)) ||
               holds(trial, jfrc_value_field(value, path), path_rest(path), path == condition->path);
    }
    if (value.kind == JFRC_KIND_STRUCT && is_jdk_type(value.type, "StackTrace")) {
        struct jfrc_value frames = jfrc_value_field(value, "frames");
        return frames.kind == JFRC_KIND_ARRAY && holds_afresh(trial, frames, path);
    }
    bool is_number =
        value.kind >= JFRC_KIND_BYTE && value.kind <= JFRC_KIND_DOUBLE && value.kind != JFRC_KIND_CHAR;
    if (is_number && (condition->is_quantity || condition->moment.kind == MOMENT_UTC))
        return number_holds(condition, value);
    return text_holds(trial, value);
}

/* Many events share a stack trace, and many of those a method, so each constant is judged once. */
static bool holds(const struct trial *trial, struct jfrc_value value, const char *path, bool is_first)
{
    if (!value.constant || value.kind < JFRC_KIND_STRING || (*path && !is_first))
        return holds_afresh(trial, value, path);
    size_t place = value.constant * trial->count + trial->index;
    unsigned shift = *path ? 0 : PATH_END_SHIFT;
    uint8_t *verdict = buffer_item(trial->verdicts, place, 1);
    if (*verdict >> shift & IS_JUDGED)
        return *verdict >> shift & DOES_HOLD;
    bool does_hold = holds_afresh(trial, value, path);
    verdict = buffer_item(trial->verdicts, place, 1); /* the buffer may have moved */
    *verdict |= (uint8_t)((IS_JUDGED | (does_hold ? DOES_HOLD : 0)) << shift);
    return does_hold;
}

static bool pattern_holds(struct matcher *matcher, size_t index, struct jfrc_value event)
{
    const struct pattern *pattern = &matcher->patterns->items[index];
    struct trial trial = {
        .text = &matcher->text,
        .verdicts = buffer_item(&matcher->verdicts, index, sizeof(struct buffer)),
        .count = pattern->condition_count,
    };
    for (; trial.index < trial.count; trial.index++) {
        trial.condition = &pattern->conditions[trial.index];
        if (holds_afresh(&trial, event, trial.condition->path) == trial.condition->is_negated)
            return false;
    }
    return true;
}

static const struct tally_entry *entry_of(struct matcher *matcher, const struct jfrc_type *type)
{
    uintptr_t key = (uintptr_t)type;
    if (matcher->last_type && memcmp(matcher->last_type->key, &key, sizeof key) == 0)
        return matcher->last_type;
    size_t known = matcher->types.count;
    struct tally_entry *entry = tally_get(&matcher->types, &key, sizeof key);
    if (matcher->types.count > known) {
        entry->counts[FIRST_FITTING] = matcher->fitting.size / sizeof(size_t);
        for (size_t i = 0; i < matcher->patterns->count; i++) {
            if (pattern_fits(&matcher->patterns->items[i], type, NULL)) {
                put_bytes(&matcher->fitting, &i, sizeof i);
                entry->counts[FITTING_COUNT]++;
            }
        }
    }
    return matcher->last_type = entry;
}

bool matcher_takes(struct matcher *matcher, struct jfrc_value event)
{
    const uint64_t *counts = entry_of(matcher, event.type)->counts;
    const size_t *fitting = (const void *)matcher->fitting.data;
    for (size_t i = 0; i < counts[FITTING_COUNT]; i++) {
        if (pattern_holds(matcher, fitting[counts[FIRST_FITTING] + i], event))
            return true;
    }
    return false;
}

void matcher_free(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->verdicts.size / sizeof(struct buffer); i++)
        buffer_free(buffer_item(&matcher->verdicts, i, sizeof(struct buffer)));
    buffer_free(&matcher->verdicts);
    buffer_free(&matcher->fitting);
    buffer_free(&matcher->text);
    tally_free(&matcher->types);
}
