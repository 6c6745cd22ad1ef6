#include "jni/classfile/code.h"

#include "jni/classfile/stack_map.h"

enum {
    HANDLER_BYTES = 8
};

/* By opcode, sixteen to a line; 0 where it varies. */
static const char instruction_bytes[] = "1111111111111111"
                                        "2323322222111111"
                                        "1111111111111111"
                                        "1111112222211111"
                                        "1111111111111111"
                                        "1111111111111111"
                                        "1111111111111111"
                                        "1111111111111111"
                                        "1111311111111111"
                                        "1111111113333333"
                                        "3333333332001111"
                                        "1133333335532311"
                                        "3311043355";

/* Malformed code reads as 0 here, and then ends past its size. */
static int64_t read_s4(const struct jfrc_code *code, size_t at)
{
    struct jfrc_cursor in = {.at = code->bytes, .end = code->bytes + code->size};
    jfrc_cursor_take(&in, at);
    return (int32_t)jfrc_read_u4(&in);
}

/* A switch has its default target at the next multiple of four, and then one or two numbers and its rows. */
struct switch_table {
    size_t start, rows, row_bytes;
    int64_t row_count;
};

static struct switch_table read_switch(const struct jfrc_code *code, size_t at)
{
    size_t start = (at + 4) & ~(size_t)3;
    if (code->bytes[at] == JFRC_OP_LOOKUPSWITCH)
        return (struct switch_table){start, start + 8, 8, read_s4(code, start + 4)};
    return (struct switch_table){start, start + 12, 4,
                                 read_s4(code, start + 8) - read_s4(code, start + 4) + 1};
}

static bool is_switch(uint8_t opcode)
{
    return opcode == JFRC_OP_TABLESWITCH || opcode == JFRC_OP_LOOKUPSWITCH;
}

size_t jfrc_code_next(const struct jfrc_code *code, size_t at)
{
    uint8_t opcode = code->bytes[at];
    if (opcode > JFRC_OP_JSR_W)
        return SIZE_MAX;
    if (opcode == JFRC_OP_WIDE)
        return at + (at + 1 < code->size && code->bytes[at + 1] == JFRC_OP_IINC ? 6 : 4);
    if (!is_switch(opcode))
        return at + (size_t)(instruction_bytes[opcode] - '0');
    struct switch_table table = read_switch(code, at);
    bool is_possible = table.row_count >= 0 && table.row_count <= UINT16_MAX;
    return is_possible ? table.rows + (size_t)table.row_count * table.row_bytes : SIZE_MAX;
}

bool jfrc_code_branch(const struct jfrc_code *code, size_t at, size_t index, struct jfrc_branch *branch)
{
    uint8_t opcode = code->bytes[at];
    size_t operand = at + 1;
    if (is_switch(opcode)) {
        struct switch_table table = read_switch(code, at);
        if ((int64_t)index > table.row_count)
            return false;
        operand = index == 0 ? table.start : table.rows + index * table.row_bytes - 4;
    } else if (index == 0 && ((opcode >= JFRC_OP_IFEQ && opcode <= JFRC_OP_JSR) || opcode == JFRC_OP_IFNULL ||
                              opcode == JFRC_OP_IFNONNULL)) {
        *branch = (struct jfrc_branch){operand, 2, (int64_t)at + (int16_t)jfrc_code_operand(code, at)};
        return true;
    } else if (index > 0 || (opcode != JFRC_OP_GOTO_W && opcode != JFRC_OP_JSR_W)) {
        return false;
    }
    *branch = (struct jfrc_branch){operand, 4, (int64_t)at + read_s4(code, operand)};
    return true;
}

/* `attributes` starts with their count. The result has failed if there is none of that name. */
static struct jfrc_cursor find_attribute(const struct jfrc_classfile *file, struct jfrc_cursor attributes,
                                         const char *wanted)
{
    for (size_t count = jfrc_read_u2(&attributes); count > 0 && !attributes.failed; count--) {
        uint16_t name;
        struct jfrc_cursor content = jfrc_read_attribute(&attributes, &name);
        if (jfrc_classfile_text_is(file, name, wanted))
            return content;
    }
    return (struct jfrc_cursor){.failed = true};
}

bool jfrc_code_find(const struct jfrc_classfile *file, const struct jfrc_member *method,
                    struct jfrc_code *code)
{
    struct jfrc_cursor in = find_attribute(file, method->attributes, "Code");
    code->max_stack = jfrc_read_u2(&in);
    code->max_locals = jfrc_read_u2(&in);
    code->size = jfrc_read_u4(&in);
    code->bytes = jfrc_cursor_take(&in, code->size);
    size_t handler_bytes = (size_t)jfrc_read_u2(&in) * HANDLER_BYTES;
    const uint8_t *handlers = jfrc_cursor_take(&in, handler_bytes);
    if (!code->bytes || !handlers || code->size == 0 || code->size > UINT16_MAX)
        return false;
    code->handlers = (struct jfrc_cursor){.at = handlers, .end = handlers + handler_bytes};
    code->attributes = in;
    size_t at = 0;
    while (at < code->size)
        at = jfrc_code_next(code, at);
    return at == code->size;
}

bool jfrc_read_handler(struct jfrc_cursor *handlers, struct jfrc_handler *handler)
{
    handler->start = jfrc_read_u2(handlers);
    handler->end = jfrc_read_u2(handlers);
    handler->target = jfrc_read_u2(handlers);
    handler->catch_type = jfrc_read_u2(handlers);
    return !handlers->failed;
}

/* Can the code from `end` on be reached only through the instruction before it? */
static bool is_only_way_on(const struct jfrc_code *code, size_t end)
{
    struct jfrc_branch branch;
    for (size_t at = 0; at < end; at = jfrc_code_next(code, at)) {
        for (size_t i = 0; jfrc_code_branch(code, at, i, &branch); i++) {
            if (branch.target >= (int64_t)end)
                return false;
        }
    }
    struct jfrc_handler handler;
    for (struct jfrc_cursor handlers = code->handlers; jfrc_read_handler(&handlers, &handler);) {
        if (handler.start < end && handler.target >= end)
            return false;
    }
    return true;
}

/* That call is the one of <init> that no `new` accounts for. Some compilers choose among several. */
size_t jfrc_code_after_super_call(const struct jfrc_classfile *file, const struct jfrc_code *code)
{
    size_t open_count = 0, end = 0;
    for (size_t at = 0; at < code->size; at = jfrc_code_next(code, at)) {
        open_count += code->bytes[at] == JFRC_OP_NEW;
        if (code->bytes[at] != JFRC_OP_INVOKESPECIAL ||
            !jfrc_classfile_text_is(file, jfrc_classfile_member_ref(file, jfrc_code_operand(code, at)).name,
                                    "<init>"))
            continue;
        if (open_count > 0)
            open_count--;
        else if (end)
            return code->size;
        else
            end = jfrc_code_next(code, at);
    }
    return end && is_only_way_on(code, end) ? end : code->size;
}

static bool stores_to_first_local(const struct jfrc_code *code, size_t at)
{
    const uint8_t *instruction = code->bytes + at;
    if (*instruction >= JFRC_OP_ISTORE_0 && *instruction <= JFRC_OP_ASTORE_0)
        return (*instruction - JFRC_OP_ISTORE_0) % 4 == 0;
    bool is_wide = *instruction == JFRC_OP_WIDE;
    return instruction[is_wide] >= JFRC_OP_ISTORE && instruction[is_wide] <= JFRC_OP_ASTORE &&
           (is_wide ? jfrc_code_operand(code, at + 1) : instruction[1]) == 0;
}

static size_t count_parameters(struct jfrc_text descriptor)
{
    size_t count = 0;
    bool is_in_name = false;
    for (size_t i = 1; i < descriptor.length && (is_in_name || descriptor.data[i] != ')'); i++) {
        count += !is_in_name && descriptor.data[i] != '[';
        is_in_name = is_in_name ? descriptor.data[i] != ';' : descriptor.data[i] == 'L';
    }
    return count;
}

bool jfrc_code_keeps_receiver(const struct jfrc_classfile *file, const struct jfrc_member *method,
                              const struct jfrc_code *code)
{
    for (size_t at = 0; at < code->size; at = jfrc_code_next(code, at)) {
        if (stores_to_first_local(code, at))
            return false;
    }
    return jfrc_stack_map_keeps_first_local(
        find_attribute(file, code->attributes, "StackMapTable"),
        1 + count_parameters(jfrc_classfile_text(file, method->descriptor)));
}
