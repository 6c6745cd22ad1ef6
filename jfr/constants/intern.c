#include "jfr/constants/intern.h"

#include <string.h>

static jfrc_ref identify_and_free(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                                  struct jfrc_identity identity, struct jfrc_bytes *value)
{
    jfrc_ref ref = jfrc_constants_identify(constants, pool, identity, value);
    jfrc_bytes_free(value);
    return ref;
}

static jfrc_ref intern_and_free(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                                struct jfrc_bytes *value)
{
    return identify_and_free(constants, pool, (struct jfrc_identity){0}, value);
}

jfrc_ref jfrc_intern_symbol(struct jfrc_constants *constants, struct jfrc_text text)
{
    if (!text.data)
        return 0;
    /* Always UTF-8, even when empty: some parsers accept nothing else in a symbol. */
    struct jfrc_bytes value = {0};
    jfrc_bytes_put_byte(&value, JFRC_STRING_UTF8);
    jfrc_bytes_put_varint(&value, text.length);
    jfrc_bytes_put(&value, text.data, text.length);
    return intern_and_free(constants, JFRC_SYMBOLS, &value);
}

jfrc_ref jfrc_intern_thread_group(struct jfrc_constants *constants, jfrc_ref parent, struct jfrc_text name)
{
    struct jfrc_bytes value = {0};
    jfrc_bytes_put_varint(&value, jfrc_ref_key(parent));
    jfrc_bytes_put_utf8(&value, name.data, name.length);
    return intern_and_free(constants, JFRC_THREAD_GROUPS, &value);
}

jfrc_ref jfrc_intern_thread(struct jfrc_constants *constants, const struct jfrc_thread_info *thread)
{
    struct jfrc_bytes value = {0};
    jfrc_bytes_put_utf8(&value, thread->os_name.data, thread->os_name.length);
    jfrc_bytes_put_varint(&value, thread->os_id);
    jfrc_bytes_put_utf8(&value, thread->java_name.data, thread->java_name.length);
    jfrc_bytes_put_varint(&value, thread->java_id);
    jfrc_bytes_put_varint(&value, jfrc_ref_key(thread->group));
    jfrc_bytes_put_varint(&value, thread->is_virtual);
    struct jfrc_identity identity = {thread->is_of_jvm ? thread->java_id : 0,
                                     thread->os_id != 0 || thread->is_virtual};
    return identify_and_free(constants, JFRC_THREADS, identity, &value);
}

/* `rest` is the value of a stack that continues it, or is empty. */
static jfrc_ref intern_frames(struct jfrc_constants *constants, const struct jfrc_frame *frames, size_t count,
                              bool truncated, struct jfrc_cursor rest)
{
    struct jfrc_bytes value = {0};
    uint8_t *out =
        jfrc_bytes_extend(&value, (2 + count * jfrc_frame_layout.part_count) * JFRC_VARINT_MAX_BYTES);
    if (!out)
        return 0;
    out = jfrc_varint_put(out, jfrc_cursor_varint(&rest) || truncated);
    out = jfrc_varint_put(out, jfrc_cursor_varint(&rest) + count);
    for (const struct jfrc_frame *frame = frames; frame < frames + count; frame++) {
        out = jfrc_varint_put(out, jfrc_ref_key(frame->method));
        out = jfrc_varint_put(out, (uint32_t)frame->line);
        out = jfrc_varint_put(out, (uint32_t)frame->bytecode_index);
        out = jfrc_varint_put(out, frame->type);
    }
    value.size = (size_t)(out - value.data);
    jfrc_bytes_put(&value, rest.at, jfrc_cursor_left(&rest));
    return intern_and_free(constants, JFRC_STACKS, &value);
}

jfrc_ref jfrc_intern_stack(struct jfrc_constants *constants, const struct jfrc_frame *frames, size_t count,
                           bool truncated)
{
    return intern_frames(constants, frames, count, truncated, (struct jfrc_cursor){0});
}

jfrc_ref jfrc_intern_stack_over(struct jfrc_constants *constants, const struct jfrc_frame *frames,
                                size_t count, jfrc_ref below)
{
    struct jfrc_bytes rest = {0};
    jfrc_ref ref = 0;
    if (jfrc_constants_read(constants, below, &rest))
        ref = intern_frames(constants, frames, count, false,
                            (struct jfrc_cursor){.at = rest.data, .end = rest.data + rest.size});
    jfrc_bytes_free(&rest);
    return ref;
}

jfrc_ref jfrc_intern_code_address(struct jfrc_constants *constants, uint64_t address, uint64_t generation)
{
    const uint64_t parts[JFRC_MAX_PARTS] = {[JFRC_METHOD_ADDRESS_PART] = address, generation};
    return jfrc_intern_parts(constants, JFRC_METHODS, parts);
}

jfrc_ref jfrc_intern_parts(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                           const uint64_t parts[static JFRC_MAX_PARTS])
{
    return jfrc_intern_parts_as(constants, pool, 0, parts);
}

jfrc_ref jfrc_intern_parts_as(struct jfrc_constants *constants, enum jfrc_pool_id pool, uint64_t vm_id,
                              const uint64_t parts[static JFRC_MAX_PARTS])
{
    const struct jfrc_layout *layout = &jfrc_layouts[pool];
    struct jfrc_bytes value = {0};
    for (size_t i = 0; i < layout->part_count; i++)
        jfrc_bytes_put_varint(&value,
                              layout->parts[i].form == JFRC_PART_KEY ? jfrc_ref_key(parts[i]) : parts[i]);
    return identify_and_free(constants, pool, (struct jfrc_identity){.vm_id = vm_id}, &value);
}

jfrc_ref jfrc_intern_name(struct jfrc_constants *constants, const char *name)
{
    return jfrc_intern_symbol(constants, (struct jfrc_text){name, name ? strlen(name) : 0});
}

struct jfrc_frame jfrc_intern_remark(struct jfrc_constants *constants, const char *remark)
{
    const uint64_t loader[JFRC_MAX_PARTS] = {0, jfrc_intern_name(constants, "bootstrap")};
    const uint64_t class[JFRC_MAX_PARTS] = {jfrc_intern_parts(constants, JFRC_CLASS_LOADERS, loader),
                                            jfrc_intern_name(constants, "jfrcore")};
    const uint64_t method[JFRC_MAX_PARTS] = {jfrc_intern_parts(constants, JFRC_CLASSES, class),
                                             jfrc_intern_name(constants, remark),
                                             jfrc_intern_name(constants, "()V")};
    return (struct jfrc_frame){jfrc_intern_parts(constants, JFRC_METHODS, method), -1, 0, JFRC_FRAME_UNKNOWN};
}
