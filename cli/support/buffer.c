#include "support/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/ending.h"

void *allocated(void *pointer)
{
    if (!pointer)
        die_with("out of memory");
    return pointer;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t count)
{
    buffer->capacity = buffer->size + buffer->size / 2 + count + 256;
    buffer->data = allocated(realloc(buffer->data, buffer->capacity));
}

void put_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        die_with("out of memory");
    va_end(arguments);
    put(buffer, text);
    free(text);
}

enum jfrc_status write_to_buffer(void *buffer, const void *data, size_t size)
{
    put_bytes(buffer, data, size);
    return JFRC_OK;
}

const char *buffer_text(struct buffer *buffer)
{
    put_char(buffer, '\0');
    buffer->size--;
    return buffer->data;
}
