/* That edited classes pass the verifier and run is for the end-to-end tests on Zero to show. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jni/classfile/event_class.h"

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
        extended = !jfrc_event_class_extend(&file, jfrc_front_end_find(17), JFRC_EVENT_REGISTERED);
        jfrc_classfile_write(&file, out);
    }
    jfrc_classfile_free(&file);
    return extended && !out->failed;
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
        if (!extend(damaged, sample_bytes, &out))
            continue;
        struct jfrc_classfile file;
        if (!jfrc_classfile_parse(&file, out.data, out.size))
            cr_assert_fail("round %d", round);
        jfrc_classfile_free(&file);
        extended_count++;
    }
    cr_assert_gt(extended_count, 1000);
}
