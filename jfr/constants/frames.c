#include "jfr/constants/frames.h"

enum {
    IS_PACKED = 2, /* added to a stack's first part, which says whether it is truncated */
};

static const struct jfrc_layout packed_layout = {
    "",
    2,
    {{.name = "flags", .form = JFRC_PART_NUMBER},
     {.name = "frames", .form = JFRC_PART_KEYS, .target = JFRC_FRAMES}},
};

bool jfrc_value_is_packed(jfrc_ref ref, struct jfrc_cursor value)
{
    return jfrc_ref_pool(ref) == JFRC_STACKS && jfrc_cursor_byte(&value) & IS_PACKED;
}

const struct jfrc_layout *jfrc_layout_of(jfrc_ref ref, struct jfrc_cursor value)
{
    return jfrc_value_is_packed(ref, value) ? &packed_layout : &jfrc_layouts[jfrc_ref_pool(ref)];
}

void jfrc_stack_pack(struct jfrc_cursor whole, jfrc_frame_keeper *keep, void *context, struct jfrc_bytes *out)
{
    jfrc_bytes_put_byte(out, IS_PACKED + (jfrc_cursor_varint(&whole) != 0));
    size_t count = jfrc_cursor_count(&whole);
    jfrc_bytes_put_varint(out, count);
    for (; count > 0 && !out->failed; count--) {
        const uint8_t *start = whole.at;
        jfrc_cursor_skip_varints(&whole, jfrc_frame_layout.part_count);
        uint64_t key = keep(context, (struct jfrc_cursor){.at = start, .end = whole.at});
        jfrc_bytes_put_varint(out, key);
        out->failed |= key == 0;
    }
}

void jfrc_stack_unpack(struct jfrc_cursor packed, jfrc_frame_finder *find, void *context,
                       struct jfrc_bytes *out)
{
    static const uint8_t missing[] = {0, 0xff, 0xff, 0xff, 0xff, 0x0f, 0, JFRC_FRAME_UNKNOWN}; /* line -1 */
    jfrc_bytes_put_byte(out, jfrc_cursor_varint(&packed) & 1);
    size_t count = jfrc_cursor_count(&packed);
    jfrc_bytes_put_varint(out, count);
    for (; count > 0; count--) {
        struct jfrc_cursor frame = find(context, jfrc_cursor_short_varint(&packed));
        if (frame.at == frame.end)
            frame = jfrc_cursor_over(missing, sizeof missing);
        jfrc_bytes_put(out, frame.at, jfrc_cursor_left(&frame));
    }
}
