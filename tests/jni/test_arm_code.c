#include <criterion/criterion.h>
#include <stdint.h>

#include "jni/hotspot/arm_code.h"

enum {
    WHOLE = -1,
    MARGIN = 80,
};

/* An instruction, and how many words lie below the caller's stack pointer when it is about to run. */
struct instruction {
    uint32_t word;
    int words;
};

static void check(const struct instruction *method, size_t count, size_t frame_words)
{
    uint32_t code[3 * MARGIN] = {0}, *start = code + MARGIN;
    for (size_t i = 0; i < count; i++)
        start[i] = method[i].word;
    for (size_t i = 0; i < count; i++) {
        struct jfrc_arm_frame frame = jfrc_arm_frame_at((char *)start, (char *)(start + i), frame_words);
        cr_assert_eq(frame.is_whole ? WHOLE : (int)frame.words, method[i].words, "at %zu", i);
        cr_assert_eq(frame.has_pushed_pair, method[i].words == 2, "at %zu", i);
    }
}

Test(arm_code, a_small_frame)
{
    const struct instruction method[] = {
        {0xd503201f, 0},     /* nop */
        {0xd14053e9, 0},     /* sub x9, sp, #0x14000 */
        {0xf900013f, 0},     /* str xzr, [x9] */
        {0xd100c3ff, 0},     /* sub sp, sp, #48 */
        {0xa9027bfd, 6},     /* stp x29, x30, [sp, #32] */
        {0x94000010, WHOLE}, /* bl */
        {0xa9427bfd, WHOLE}, /* ldp x29, x30, [sp, #32] */
        {0x9100c3ff, WHOLE}, /* add sp, sp, #48 */
        {0xf941a388, 0},     /* ldr x8, [x28, #n] */
        {0xeb2863ff, 0},     /* cmp sp, x8 */
        {0x54000048, 0},     /* b.hi */
        {0xd65f03c0, 0},     /* ret */
        {0xd503201f, WHOLE}, /* a later block of the body */
    };
    check(method, sizeof method / sizeof *method, 6);
}

Test(arm_code, a_large_frame)
{
    const struct instruction method[] = {
        {0xa9bf7bfd, 0},     /* stp x29, x30, [sp, #-16]! */
        {0x910003fd, 2},     /* mov x29, sp */
        {0xd10fc3ff, 2},     /* sub sp, sp, #1008 */
        {0xd503201f, WHOLE}, /* nop */
        {0x910fc3ff, WHOLE}, /* add sp, sp, #1008 */
        {0xa8c17bfd, 2},     /* ldp x29, x30, [sp], #16 */
        {0xb940011f, 0},     /* ldr wzr, [x8] */
        {0xd65f03c0, 0},     /* ret */
        {0xd503201f, WHOLE},
    };
    check(method, sizeof method / sizeof *method, 128);
}

Test(arm_code, calls_are_told_from_jumps)
{
    const uint32_t code[] = {0x94000010 /* bl */, 0xd63f0100 /* blr */, 0x14000010 /* b */,
                             0xd61f0100 /* br */};
    for (size_t i = 0; i < 4; i++)
        cr_assert_eq(jfrc_arm_follows_call((const char *)(code + i + 1)), i < 2);
}
