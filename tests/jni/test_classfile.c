/* That edited classes pass the verifier and run is for the end-to-end tests to show. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attach/request.h"
#include "jni/classfile/code_edit.h"
#include "jni/classfile/event_class.h"
#include "jni/classfile/stack_map.h"
#include "jni/probes/instrument.h"

static uint8_t sample[8192];
static size_t sample_bytes;

static void read_sample(void)
{
    FILE *file = fopen(CLASSES "/Natives$Sample.class", "rb");
    cr_assert_not_null(file);
    sample_bytes = fread(sample, 1, sizeof sample, file);
    fclose(file);
}

TestSuite(classfile, .init = read_sample);

/* True if `data` could be extended, into `out`. */
static bool extend(const uint8_t *data, size_t size, struct jfrc_bytes *out)
{
    struct jfrc_classfile file;
    bool extended = jfrc_classfile_parse(&file, data, size);
    if (extended) {
        jfrc_event_class_is_registered(&file, true);
        extended = !jfrc_event_class_extend(&file, jfrc_jdk_find(17), JFRC_EVENT_REGISTERED);
        jfrc_classfile_write(&file, out);
    }
    jfrc_classfile_free(&file);
    return extended && !out->failed;
}

static bool instrument(const uint8_t *data, size_t size, struct jfrc_bytes *out)
{
    struct jfrc_classfile file;
    bool edited =
        jfrc_classfile_parse(&file, data, size) && jfrc_instrument(&file, JFRC_PROBES_ALL).edited_count > 0;
    if (edited)
        jfrc_classfile_write(&file, out);
    jfrc_classfile_free(&file);
    return edited && !out->failed;
}

Test(classfile, an_unedited_file_is_written_as_it_was)
{
    struct jfrc_classfile file;
    struct jfrc_bytes out = {0};
    cr_assert(jfrc_classfile_parse(&file, sample, sample_bytes));
    cr_assert_not(jfrc_event_class_is_registered(&file, true));
    jfrc_classfile_write(&file, &out);
    cr_assert(out.size == sample_bytes && memcmp(out.data, sample, sample_bytes) == 0);
}

Test(classfile, a_class_is_extended_once)
{
    struct jfrc_bytes once = {0}, twice = {0};
    cr_assert(extend(sample, sample_bytes, &once));
    cr_assert_not(extend(once.data, once.size, &twice));
    cr_assert(once.data && twice.data && twice.size == once.size &&
              memcmp(once.data, twice.data, once.size) == 0);
}

Test(classfile, a_full_constant_pool_fails_the_edit)
{
    struct jfrc_classfile file;
    struct jfrc_bytes out = {0};
    cr_assert(jfrc_classfile_parse(&file, sample, sample_bytes));
    for (int i = 0; i < UINT16_MAX; i++)
        jfrc_classfile_add_text(&file, "");
    jfrc_classfile_write(&file, &out);
    cr_assert(out.failed);
}

Test(classfile, damaged_files_are_refused_or_give_well_formed_ones)
{
    struct jfrc_bytes out = {0};
    for (size_t size = 0; size < sample_bytes; size++)
        cr_assert_not(extend(sample, size, &out));

    unsigned seed = 1;
    int extended_count = 0;
    for (int round = 0; round < 20000 && sample_bytes > 0; round++) {
        uint8_t damaged[sizeof sample];
        memcpy(damaged, sample, sample_bytes);
        for (int i = 0; i < 3; i++)
            damaged[(size_t)rand_r(&seed) % sample_bytes] = (uint8_t)rand_r(&seed);
        jfrc_bytes_clear(&out);
        if (!(round % 2 ? instrument : extend)(damaged, sample_bytes, &out))
            continue;
        struct jfrc_classfile file;
        if (!jfrc_classfile_parse(&file, out.data, out.size))
            cr_assert_fail("round %d", round);
        jfrc_classfile_free(&file);
        extended_count++;
    }
    cr_assert_gt(extended_count, 1000);
}

/* Reads `file` back as it would be written, and gives its last method. */
static struct jfrc_member *reread(struct jfrc_classfile *file)
{
    static struct jfrc_bytes versions[8];
    static size_t version_count;
    struct jfrc_bytes *out = &versions[version_count++];
    jfrc_classfile_write(file, out);
    jfrc_classfile_free(file);
    cr_assert(!out->failed && jfrc_classfile_parse(file, out->data, out->size));
    return &file->methods.items[file->methods.count - 1];
}

static struct jfrc_member *with_method(struct jfrc_classfile *file, const uint8_t *code, size_t size)
{
    cr_assert(jfrc_classfile_parse(file, sample, sample_bytes));
    jfrc_classfile_add_method(file, 0, "added", "()V", code, size);
    return reread(file);
}

static void add_before_returns(void *code, size_t at, struct jfrc_snippet *before, struct jfrc_snippet *after)
{
    (void)after;
    if (((uint8_t *)code)[at] == JFRC_OP_RETURN)
        jfrc_snippet_put(before, JFRC_OP_DUP);
}

Test(classfile, a_branch_moves_with_its_target_or_the_method_is_left_alone)
{
    static uint8_t code[INT16_MAX + 1] = {JFRC_OP_IFEQ, 0x7f, 0, JFRC_OP_RETURN};
    const struct jfrc_code_edit edit = {.around = add_before_returns, .context = code};
    struct jfrc_classfile file;
    struct jfrc_code edited;
    struct jfrc_branch branch;

    code[2] = 0xfb; /* four bytes short of the farthest */
    cr_assert(jfrc_code_edit(&file, with_method(&file, code, sizeof code), &edit));
    cr_assert(jfrc_code_find(&file, reread(&file), &edited));
    cr_assert(jfrc_code_branch(&edited, 0, 0, &branch));
    cr_assert_eq(branch.target, INT16_MAX);

    code[2]++;
    cr_assert_not(jfrc_code_edit(&file, with_method(&file, code, sizeof code), &edit));
    cr_assert(jfrc_code_find(&file, reread(&file), &edited));
    cr_assert(edited.size == sizeof code && memcmp(edited.bytes, code, sizeof code) == 0);
}

Test(classfile, the_receiver_is_not_used_where_a_store_or_a_frame_has_dropped_it)
{
    struct jfrc_classfile file;
    struct jfrc_code code;
    struct jfrc_member *method = with_method(&file, (const uint8_t[]){JFRC_OP_ASTORE_0}, 1);
    cr_assert(jfrc_code_find(&file, method, &code));
    cr_assert_not(jfrc_code_keeps_receiver(&file, method, &code));

    const uint8_t drops_two[] = {0, 1, 249, 0, 0}, has_top[] = {0, 1, 255, 0, 0, 0, 1, 0, 0, 0};
    const struct jfrc_cursor chop = {drops_two, drops_two + sizeof drops_two, false};
    cr_assert(jfrc_stack_map_keeps_first_local(chop, 3));
    cr_assert_not(jfrc_stack_map_keeps_first_local(chop, 2));
    cr_assert_not(
        jfrc_stack_map_keeps_first_local((struct jfrc_cursor){has_top, has_top + sizeof has_top, false}, 1));
}
