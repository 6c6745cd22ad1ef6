#include "jfr/reader/records.h"

#include <xxhash.h>

#include "jfr/format/header.h"

static size_t varint_bytes(uint64_t value)
{
    uint8_t room[JFRC_VARINT_MAX_BYTES];
    return (size_t)(jfrc_varint_put(room, value) - room);
}

/* The size counts its own bytes. */
static void put_record(struct jfrc_bytes *out, const uint64_t *numbers, size_t count, const void *rest,
                       size_t size)
{
    size_t body_bytes = size;
    for (size_t i = 0; i < count; i++)
        body_bytes += varint_bytes(numbers[i]);
    jfrc_bytes_put_varint(out, body_bytes + varint_bytes(body_bytes + varint_bytes(body_bytes)));
    for (size_t i = 0; i < count; i++)
        jfrc_bytes_put_varint(out, numbers[i]);
    if (size > 0)
        jfrc_bytes_put(out, rest, size);
}

void jfrc_record_put(struct jfrc_bytes *out, const struct jfrc_bytes *body)
{
    out->failed |= body->failed;
    put_record(out, NULL, 0, body->data, body->size);
}

/* The JDK keeps the types of the chunk before if the id is the same, so the id follows from the types. */
void jfrc_metadata_put(struct jfrc_bytes *out, uint64_t ticks, const void *descriptor, size_t size,
                       uint64_t seed)
{
    uint64_t id = XXH3_64bits_withSeed(descriptor, size, seed) >> 1;
    put_record(out, (uint64_t[]){JFRC_TYPE_METADATA, ticks, 0, id}, 4, descriptor, size);
}

uint64_t jfrc_checkpoint_put(struct jfrc_bytes *out, uint64_t previous, uint64_t ticks, size_t pool_count,
                             const struct jfrc_bytes *pools)
{
    uint64_t offset = out->size;
    uint64_t numbers[] = {JFRC_TYPE_CHECKPOINT, ticks, 0, previous ? previous - offset : 0, 0, pool_count};
    out->failed |= pools->failed;
    put_record(out, numbers, sizeof numbers / sizeof *numbers, pools->data, pools->size);
    return offset;
}
