#include "support/filter.h"

#include <ctype.h>
#include <fnmatch.h>

#include "support/buffer.h"

const char *simple_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static bool list_matches(const char *list, const char *text)
{
    struct buffer pattern = {0};
    bool matches = false;
    while (*list && !matches) {
        list += strspn(list, ", \t");
        size_t length = strcspn(list, ",");
        pattern.size = 0;
        put_bytes(&pattern, list, length);
        while (pattern.size > 0 && isspace((unsigned char)pattern.data[pattern.size - 1]))
            pattern.size--;
        matches = pattern.size > 0 && fnmatch(buffer_text(&pattern), text, FNM_NOESCAPE) == 0;
        list += length;
    }
    buffer_free(&pattern);
    return matches;
}

/* A category of several words also answers to its capitals: "Java Virtual Machine" to JVM. */
static bool category_matches(const char *list, const char *category)
{
    struct buffer capitals = {0};
    for (const char *at = category; *at; at++) {
        if (isupper((unsigned char)*at) && (at == category || isspace((unsigned char)at[-1])))
            put_char(&capitals, *at);
    }
    bool matches =
        list_matches(list, category) || (strchr(category, ' ') && list_matches(list, buffer_text(&capitals)));
    buffer_free(&capitals);
    return matches;
}

static bool is_in_categories(const char *list, const struct jfrc_type *type)
{
    const struct jfrc_annotation *annotation;
    for (size_t i = 0; (annotation = jfrc_type_annotation(type, i)); i++) {
        if (strcmp(jfrc_type_name(jfrc_annotation_type(annotation)), "jdk.jfr.Category") != 0)
            continue;
        const char *category;
        for (size_t level = 0; (category = jfrc_annotation_value(annotation, "value", level)); level++) {
            if (category_matches(list, category))
                return true;
        }
    }
    return false;
}

bool filter_accepts(const struct filter *filter, const struct jfrc_type *type)
{
    const char *name = jfrc_type_name(type);
    if (filter->events && !list_matches(filter->events, name) &&
        !list_matches(filter->events, simple_name(name)))
        return false;
    return jfrc_type_is_event(type) && (!filter->categories || is_in_categories(filter->categories, type));
}
