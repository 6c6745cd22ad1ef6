#include "select/doubt.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "support/filter.h"

enum {
    MAX_COMPARED = 128,
};

void doubt_note(struct doubt *doubt, enum doubt_stage stage, size_t distance, const char *format, ...)
{
    if (!doubt || stage < doubt->stage || (stage == doubt->stage && distance >= doubt->distance))
        return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    doubt->stage = stage;
    doubt->distance = distance;
    doubt->text.size = 0;
    put(&doubt->text, text);
}

void doubt_merge(struct doubt *sum, struct doubt *part)
{
    doubt_note(sum, part->stage, part->distance, "%s", buffer_text(&part->text));
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

void doubt_note_type(struct doubt *doubt, const char *given, const char *name)
{
    if (!doubt || doubt->stage > DOUBT_TYPE)
        return;
    size_t distance = least(name_distance(given, name), name_distance(given, simple_name(name)));
    doubt_note(doubt, DOUBT_TYPE, distance, "no event type matches '%s'; the nearest is %s", given, name);
}

static bool is_same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* A slip adds, drops or changes a character, or swaps two. Row i is for the first i characters of `a`. */
size_t name_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, MAX_COMPARED);
    size_t b_length = strnlen(b, MAX_COMPARED);
    size_t rows[3][MAX_COMPARED + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            row[j] = i + j;
            if (i > 0 && j > 0)
                row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + !is_same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && is_same(a[i - 1], b[j - 2]) && is_same(a[i - 2], b[j - 1]))
                row[j] = least(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}
