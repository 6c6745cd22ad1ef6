#include "jfr/format/header.h"

#include <string.h>

static const uint8_t magic[4] = {'F', 'L', 'R', 0};

static void put(uint8_t *out, int width, uint64_t value)
{
    for (int i = width; i-- > 0; value >>= 8)
        out[i] = (uint8_t)value;
}

static uint64_t get(const uint8_t *in, int width)
{
    uint64_t value = 0;
    for (int i = 0; i < width; i++)
        value = value << 8 | in[i];
    return value;
}

void jfrc_header_encode(const struct jfrc_header *header, uint8_t out[JFRC_HEADER_BYTES])
{
    memcpy(out, magic, sizeof magic);
    put(out + 4, 2, header->major);
    put(out + 6, 2, header->minor);
    put(out + 8, 8, header->size_bytes);
    put(out + 16, 8, header->checkpoint_offset);
    put(out + 24, 8, header->metadata_offset);
    put(out + 32, 8, header->start_ns);
    put(out + 40, 8, header->duration_ns);
    put(out + 48, 8, header->start_ticks);
    put(out + 56, 8, header->ticks_per_second);
    out[JFRC_HEADER_STATE_OFFSET] = header->state;
    out[65] = 0;
    put(out + 66, 2, header->flags);
}

bool jfrc_header_decode(const uint8_t in[JFRC_HEADER_BYTES], struct jfrc_header *header)
{
    if (memcmp(in, magic, sizeof magic) != 0)
        return false;
    *header = (struct jfrc_header){
        .major = (uint16_t)get(in + 4, 2),
        .minor = (uint16_t)get(in + 6, 2),
        .size_bytes = get(in + 8, 8),
        .checkpoint_offset = get(in + 16, 8),
        .metadata_offset = get(in + 24, 8),
        .start_ns = get(in + 32, 8),
        .duration_ns = get(in + 40, 8),
        .start_ticks = get(in + 48, 8),
        .ticks_per_second = get(in + 56, 8),
        .state = in[JFRC_HEADER_STATE_OFFSET],
        .flags = (uint16_t)get(in + 66, 2),
    };
    return true;
}
