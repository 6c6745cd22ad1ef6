#include "jfr/format/bytes.h"

#include <string.h>

#include "os/memory.h"

void jfrc_bytes_free(struct jfrc_bytes *bytes)
{
    jfrc_memory_free(bytes->data, bytes->capacity);
    *bytes = (struct jfrc_bytes){0};
}

void jfrc_bytes_clear(struct jfrc_bytes *bytes)
{
    bytes->size = 0;
    bytes->failed = false;
}

uint8_t *jfrc_bytes_extend(struct jfrc_bytes *bytes, size_t count)
{
    if (bytes->failed)
        return NULL;
    if (!bytes->data || count > bytes->capacity - bytes->size) {
        size_t capacity = bytes->size + bytes->size / 2 + count + 256;
        uint8_t *data =
            count < SIZE_MAX / 4 ? jfrc_memory_resize(bytes->data, bytes->capacity, capacity) : NULL;
        if (!data) {
            bytes->failed = true;
            return NULL;
        }
        bytes->data = data;
        bytes->capacity = capacity;
    }
    bytes->size += count;
    return bytes->data + bytes->size - count;
}

void jfrc_bytes_put(struct jfrc_bytes *bytes, const void *data, size_t count)
{
    uint8_t *out = count ? jfrc_bytes_extend(bytes, count) : NULL;
    if (out)
        memcpy(out, data, count);
}

void jfrc_bytes_put_byte(struct jfrc_bytes *bytes, uint8_t value)
{
    jfrc_bytes_put(bytes, &value, 1);
}

void jfrc_bytes_put_varint(struct jfrc_bytes *bytes, uint64_t value)
{
    uint8_t *out = jfrc_bytes_extend(bytes, JFRC_VARINT_MAX_BYTES);
    if (out)
        bytes->size = (size_t)(jfrc_varint_put(out, value) - bytes->data);
}

void jfrc_bytes_put_big_endian(struct jfrc_bytes *bytes, uint64_t value, size_t width)
{
    uint8_t *out = jfrc_bytes_extend(bytes, width);
    for (size_t i = width; out && i-- > 0; value >>= 8)
        out[i] = (uint8_t)value;
}

/* True if the characters must follow. */
static bool put_string_head(struct jfrc_bytes *bytes, const void *text, size_t length,
                            enum jfrc_string_tag tag)
{
    if (!text || length == 0) {
        jfrc_bytes_put_byte(bytes, text ? JFRC_STRING_EMPTY : JFRC_STRING_NULL);
        return false;
    }
    jfrc_bytes_put_byte(bytes, (uint8_t)tag);
    jfrc_bytes_put_varint(bytes, length);
    return true;
}

void jfrc_bytes_put_utf8(struct jfrc_bytes *bytes, const char *text, size_t length)
{
    if (put_string_head(bytes, text, length, JFRC_STRING_UTF8))
        jfrc_bytes_put(bytes, text, length);
}

void jfrc_bytes_put_utf16(struct jfrc_bytes *bytes, const uint16_t *units, size_t count)
{
    if (!put_string_head(bytes, units, count, JFRC_STRING_UTF16))
        return;
    uint8_t *out = jfrc_bytes_extend(bytes, 3 * count);
    if (!out)
        return;
    for (size_t i = 0; i < count; i++)
        out = jfrc_varint_put(out, units[i]);
    bytes->size = (size_t)(out - bytes->data);
}
