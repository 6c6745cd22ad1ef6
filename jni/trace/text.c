#include "jni/trace/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "jfr/format/utf8.h"
#include "jni/java/java.h"

#define ELLIPSIS "..."

void jfrc_trace_text_clear(struct jfrc_trace_text *text)
{
    text->length = 0;
    text->is_full = false;
    text->data[0] = '\0';
}

void jfrc_trace_put(struct jfrc_trace_text *text, const char *format, ...)
{
    if (text->is_full)
        return;
    char *end = text->data + text->length;
    size_t room = sizeof text->data - sizeof ELLIPSIS - text->length;
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(end, room + 1, format, arguments);
    va_end(arguments);
    text->is_full = length > room;
    text->length += text->is_full ? (size_t)(stpcpy(end, ELLIPSIS) - end) : length;
}

static bool continues_a_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

void jfrc_trace_put_escaped(struct jfrc_trace_text *text, const char *foreign)
{
    char copy[JFRC_TRACE_NAME_BYTES + 1];
    size_t kept = strnlen(foreign, JFRC_TRACE_NAME_BYTES);
    while (kept > JFRC_TRACE_NAME_BYTES - 3 && continues_a_character(foreign[kept]))
        kept--;
    memcpy(copy, foreign, kept);
    copy[kept] = '\0';
    size_t length = jfrc_java_text_in_place(copy).length;

    for (size_t at = 0, width; at < length; at += width) {
        for (width = 1; at + width < length && continues_a_character(copy[at + width]);)
            width++;
        unsigned char first = (unsigned char)copy[at];
        bool is_c1 = first == 0xc2 && width == 2 && (unsigned char)copy[at + 1] < 0xa0;
        if (first < ' ' || first == 0x7f || is_c1 || !jfrc_utf8_is_valid(copy + at, width)) {
            for (size_t i = 0; i < width; i++)
                jfrc_trace_put(text, "\\x%02x", (unsigned char)copy[at + i]);
        } else {
            jfrc_trace_put(text, "%s%.*s", first == '"' || first == '\\' ? "\\" : "", (int)width, copy + at);
        }
    }
    if (foreign[kept])
        jfrc_trace_put(text, ELLIPSIS);
}

void jfrc_trace_put_quoted(struct jfrc_trace_text *text, const char *foreign)
{
    jfrc_trace_put(text, "\"");
    jfrc_trace_put_escaped(text, foreign);
    jfrc_trace_put(text, "\"");
}

void jfrc_trace_text_abridge(const struct jfrc_trace_text *text, char *out, size_t size)
{
    if (text->length < size) {
        memcpy(out, text->data, text->length + 1);
        return;
    }
    size_t kept = size - sizeof ELLIPSIS - 1;
    while (continues_a_character(text->data[kept]))
        kept--;
    snprintf(out, size, "%.*s" ELLIPSIS "%c", (int)kept, text->data, text->data[text->length - 1]);
}
