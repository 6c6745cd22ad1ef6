/* A growing array of bytes. Running out of memory ends the program. */
#ifndef JFRC_CLI_BUFFER_H
#define JFRC_CLI_BUFFER_H

#include <jfrcore_status.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Starts zeroed. */
struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

/* Gives back `pointer`, or ends the program if an allocation made it NULL. */
__attribute__((returns_nonnull)) void *allocated(void *pointer);

void buffer_free(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t count);

/* Makes room for `count` bytes at the end and returns it. buffer_commit() then says how far it was filled. */
static inline char *buffer_room(struct buffer *buffer, size_t count)
{
    if (__builtin_expect(count >= buffer->capacity - buffer->size, 0))
        buffer_grow(buffer, count);
    return buffer->data + buffer->size;
}

static inline void buffer_commit(struct buffer *buffer, const char *end)
{
    buffer->size = (size_t)(end - buffer->data);
}

/* Appends `count` unset bytes and returns them, valid until the next append. */
static inline void *buffer_extend(struct buffer *buffer, size_t count)
{
    char *room = buffer_room(buffer, count);
    buffer->size += count;
    return room;
}

static inline void put_bytes(struct buffer *buffer, const void *data, size_t count)
{
    if (count > 0)
        memcpy(buffer_extend(buffer, count), data, count);
}

static inline void put(struct buffer *buffer, const char *text)
{
    put_bytes(buffer, text, strlen(text));
}

static inline void put_char(struct buffer *buffer, char character)
{
    *(char *)buffer_extend(buffer, 1) = character;
}

static inline void put_repeated(struct buffer *buffer, char character, size_t count)
{
    memset(buffer_extend(buffer, count), character, count);
}

__attribute__((format(printf, 2, 3))) void put_format(struct buffer *buffer, const char *format, ...);

/* put_bytes() as a jfrc_write_fn. */
enum jfrc_status write_to_buffer(void *buffer, const void *data, size_t size);

/* The content as a C string, valid until the next append. */
const char *buffer_text(struct buffer *buffer);

/* Item `index` of the buffer seen as an array, which grows with zeros to hold it. */
static inline void *buffer_item(struct buffer *buffer, size_t index, size_t item_bytes)
{
    if ((index + 1) * item_bytes > buffer->size)
        put_repeated(buffer, 0, (index + 1) * item_bytes - buffer->size);
    return buffer->data + index * item_bytes;
}

#endif
