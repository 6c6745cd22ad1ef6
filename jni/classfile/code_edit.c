#include "jni/classfile/code_edit.h"

#include <stdlib.h>

#include "jni/classfile/stack_map.h"

struct editor {
    struct jfrc_classfile *file;
    const struct jfrc_code_edit *edit;
    struct jfrc_code code;
    struct jfrc_moves moves;
    bool adds_handler;
};

/* Growing by multiples of four keeps the padding of switches valid. */
static void put_snippet(struct jfrc_bytes *out, const struct jfrc_snippet *snippet)
{
    jfrc_bytes_put(out, snippet->bytes, snippet->size);
    for (size_t size = snippet->size; size % 4; size++)
        jfrc_bytes_put_byte(out, JFRC_OP_NOP);
}

static void put_instructions(const struct editor *editor, uint32_t *moved_to, struct jfrc_bytes *out)
{
    const struct jfrc_code *code = &editor->code;
    const struct jfrc_code_edit *edit = editor->edit;
    put_snippet(out, &edit->start);
    for (size_t at = 0, next; at < code->size; at = next) {
        struct jfrc_snippet before = {0}, after = {0};
        if (edit->around)
            edit->around(edit->context, at, &before, &after);
        next = jfrc_code_next(code, at);
        for (size_t i = at; i < next; i++)
            moved_to[i] = (uint32_t)(out->size + i - at);
        put_snippet(out, &before);
        jfrc_bytes_put(out, code->bytes + at, next - at);
        put_snippet(out, &after);
    }
    moved_to[code->size] = (uint32_t)out->size;
    if (editor->adds_handler) {
        jfrc_bytes_put(out, edit->on_throw.bytes, edit->on_throw.size);
        jfrc_bytes_put_byte(out, JFRC_OP_ATHROW);
    }
}

static void move_branches(const struct editor *editor, struct jfrc_bytes *out)
{
    const struct jfrc_code *code = &editor->code;
    struct jfrc_branch branch;
    for (size_t at = 0; at < code->size; at = jfrc_code_next(code, at)) {
        for (size_t i = 0; !out->failed && jfrc_code_branch(code, at, i, &branch); i++) {
            size_t target = jfrc_moved(editor->moves, (size_t)branch.target);
            int64_t distance = (int64_t)target - (int64_t)jfrc_moved(editor->moves, at);
            uint8_t *operand = out->data + jfrc_moved(editor->moves, branch.operand);
            for (size_t byte = 0; byte < branch.operand_bytes; byte++)
                operand[byte] = (uint8_t)((uint64_t)distance >> 8 * (branch.operand_bytes - 1 - byte));
            out->failed = target > UINT16_MAX || (branch.operand_bytes == 2 && distance != (int16_t)distance);
        }
    }
}

static void put_handler(const struct editor *editor, struct jfrc_handler handler, struct jfrc_bytes *out)
{
    jfrc_put_u2(out, jfrc_moved(editor->moves, handler.start));
    jfrc_put_u2(out, jfrc_moved(editor->moves, handler.end));
    jfrc_put_u2(out, jfrc_moved(editor->moves, handler.target));
    jfrc_put_u2(out, handler.catch_type);
}

/* Ours comes last, so it sees only what the method's own let through. */
static void put_handlers(const struct editor *editor, struct jfrc_bytes *out)
{
    struct jfrc_cursor in = editor->code.handlers;
    jfrc_put_u2(out, jfrc_cursor_left(&in) / sizeof(struct jfrc_handler) + editor->adds_handler);
    for (struct jfrc_handler handler; jfrc_read_handler(&in, &handler);)
        put_handler(editor, handler, out);
    uint16_t end = (uint16_t)editor->code.size;
    if (editor->adds_handler)
        put_handler(editor, (struct jfrc_handler){(uint16_t)editor->edit->throw_start, end, end, 0}, out);
}

/* Rows of lines or of variables. What held at the method's start still does. */
static void copy_table(const struct editor *editor, struct jfrc_cursor in, bool of_variables,
                       struct jfrc_bytes *out)
{
    for (size_t rows = jfrc_copy_u2(&in, out); rows > 0 && !in.failed; rows--) {
        size_t old_start = jfrc_read_u2(&in), start = old_start ? jfrc_moved(editor->moves, old_start) : 0;
        jfrc_put_u2(out, start);
        if (of_variables)
            jfrc_put_u2(out, jfrc_moved(editor->moves, old_start + jfrc_read_u2(&in)) - start);
        for (int column = of_variables ? 3 : 1; column > 0; column--)
            jfrc_copy_u2(&in, out);
    }
    out->failed |= in.failed;
}

static void put_stack_map(const struct editor *editor, struct jfrc_cursor in, struct jfrc_bytes *out)
{
    struct jfrc_classfile *file = editor->file;
    if (!file->stack_map_name)
        file->stack_map_name = jfrc_classfile_add_text(file, "StackMapTable");
    if (!file->throwable_class && editor->adds_handler)
        file->throwable_class = jfrc_classfile_add_class(file, "java/lang/Throwable");
    struct jfrc_bytes content = {0};
    jfrc_stack_map_copy(in, editor->moves, editor->adds_handler ? file->throwable_class : 0, &content);
    jfrc_put_attribute(out, file->stack_map_name, &content);
    jfrc_bytes_free(&content);
}

/* The others are dropped: they, such as type annotations, mean nothing to the VM. */
static void put_code_attributes(const struct editor *editor, struct jfrc_bytes *out)
{
    const struct jfrc_classfile *file = editor->file;
    struct jfrc_cursor in = editor->code.attributes, stack_map = {.failed = true};
    struct jfrc_bytes attributes = {0}, copy = {0};
    size_t kept = 0;
    for (size_t count = jfrc_read_u2(&in); count > 0 && !in.failed; count--) {
        uint16_t name;
        struct jfrc_cursor content = jfrc_read_attribute(&in, &name);
        bool of_variables = jfrc_classfile_text_is(file, name, "LocalVariableTable") ||
                            jfrc_classfile_text_is(file, name, "LocalVariableTypeTable");
        if (jfrc_classfile_text_is(file, name, "StackMapTable")) {
            stack_map = content;
        } else if (of_variables || jfrc_classfile_text_is(file, name, "LineNumberTable")) {
            jfrc_bytes_clear(&copy);
            copy_table(editor, content, of_variables, &copy);
            jfrc_put_attribute(&attributes, name, &copy);
            kept++;
        }
    }
    if (!stack_map.failed || editor->adds_handler) {
        put_stack_map(editor, stack_map, &attributes);
        kept++;
    }
    jfrc_put_u2(out, kept);
    jfrc_bytes_put(out, attributes.data, attributes.size);
    out->failed |= in.failed || attributes.failed;
    jfrc_bytes_free(&attributes);
    jfrc_bytes_free(&copy);
}

static void put_code(const struct editor *editor, uint32_t *moved_to, struct jfrc_bytes *out)
{
    struct jfrc_bytes instructions = {0};
    put_instructions(editor, moved_to, &instructions);
    move_branches(editor, &instructions);

    jfrc_put_u2(out, editor->code.max_stack + editor->edit->stack_words + editor->adds_handler);
    jfrc_put_u2(out, editor->code.max_locals);
    jfrc_put_u2(out, 0); /* the length has four bytes, but must fit in two */
    jfrc_put_u2(out, instructions.size);
    jfrc_bytes_put(out, instructions.data, instructions.size);
    out->failed |= instructions.failed;
    jfrc_bytes_free(&instructions);
    put_handlers(editor, out);
    put_code_attributes(editor, out);
}

static void replace_code(struct jfrc_classfile *file, struct jfrc_member *method,
                         const struct jfrc_bytes *code)
{
    method->is_removed = true;
    struct jfrc_bytes *out =
        jfrc_classfile_begin_member(&file->methods, method->flags, method->name, method->descriptor);
    struct jfrc_cursor in = method->attributes;
    for (size_t count = jfrc_copy_u2(&in, out); count > 0; count--) {
        const uint8_t *start = in.at;
        uint16_t name;
        jfrc_read_attribute(&in, &name);
        if (jfrc_classfile_text_is(file, name, "Code"))
            jfrc_put_attribute(out, name, code);
        else
            jfrc_bytes_put(out, start, (size_t)(in.at - start));
    }
}

bool jfrc_code_edit(struct jfrc_classfile *file, struct jfrc_member *method,
                    const struct jfrc_code_edit *edit)
{
    struct editor editor = {.file = file, .edit = edit};
    uint32_t *moved_to =
        jfrc_code_find(file, method, &editor.code) ? calloc(editor.code.size + 1, sizeof *moved_to) : NULL;
    if (!moved_to)
        return false;
    editor.moves = (struct jfrc_moves){moved_to, editor.code.size};
    editor.adds_handler = edit->on_throw.size > 0 && edit->throw_start < editor.code.size;

    struct jfrc_bytes code = {0};
    put_code(&editor, moved_to, &code);
    bool fits = !code.failed;
    if (fits)
        replace_code(file, method, &code);
    jfrc_bytes_free(&code);
    free(moved_to);
    return fits;
}
