#include "jni/hotspot/arm_code.h"

#include <stdint.h>
#include <string.h>

#define PUSH_PAIR 0xa9bf7bfdU   /* stp x29, x30, [sp, #-16]! */
#define POP_PAIR 0xa8c17bfdU    /* ldp x29, x30, [sp], #16 */
#define SUB_FROM_SP 0xd10003ffU /* sub sp, sp, #0 */
#define ADD_TO_SP 0x910003ffU   /* add sp, sp, #0 */
#define RETURN 0xd65f03c0U

enum {
    STEP = 4,
    MAX_PROLOGUE_STEPS = 64,
    MAX_STEPS_TO_SUB = 4, /* after the pair: the frame pointer, and a size that needs a register */
    MAX_POLL_STEPS = 4,
    MAX_SMALL_BYTES = 4095,
};

static uint32_t instruction(const char *at, int steps)
{
    uint32_t word;
    memcpy(&word, at + (ptrdiff_t)steps * STEP, sizeof word);
    return word;
}

static bool moves_sp(uint32_t word, uint32_t operation, size_t frame_words)
{
    return frame_words * 8 <= MAX_SMALL_BYTES && word == (operation | (uint32_t)frame_words * 8 << 10);
}

/* By a number or by a register. */
static bool lowers_sp(uint32_t word)
{
    return (word & 0xff8003ffU) == SUB_FROM_SP || (word & 0xffe003ffU) == 0xcb2003ffU;
}

/* b, bl, br, blr or ret: what follows is not reached from here. */
static bool always_jumps(uint32_t word)
{
    return (word & 0x7c000000U) == 0x14000000U || (word & 0xff9ffc1fU) == 0xd61f0000U;
}

/* Only the safepoint poll lies between the release and the return. */
static bool follows_release(const char *pc, size_t frame_words)
{
    for (int back = 1; back <= MAX_POLL_STEPS && !always_jumps(instruction(pc, -back)); back++) {
        uint32_t word = instruction(pc, -back);
        if (word == POP_PAIR || moves_sp(word, ADD_TO_SP, frame_words))
            return true;
    }
    return false;
}

/* A small frame is made in one step, and the pair stored in it. A large one starts by pushing the pair. */
struct jfrc_arm_frame jfrc_arm_frame_at(const char *code, const char *position, size_t frame_words)
{
    const struct jfrc_arm_frame bare = {0}, whole = {.is_whole = true},
                                pushed = {.words = 2, .has_pushed_pair = true};
    ptrdiff_t here = (position - code) / STEP;
    for (int i = 0; i < MAX_PROLOGUE_STEPS && here < MAX_PROLOGUE_STEPS; i++) {
        bool is_small = moves_sp(instruction(code, i), SUB_FROM_SP, frame_words);
        if (!is_small && instruction(code, i) != PUSH_PAIR)
            continue;
        if (here <= i)
            return bare;
        if (is_small && here == i + 1)
            return (struct jfrc_arm_frame){.words = frame_words};
        for (int sub = (int)here; !is_small && sub <= i + MAX_STEPS_TO_SUB; sub++) {
            if (lowers_sp(instruction(code, sub)))
                return pushed;
        }
        break;
    }
    if (instruction(position, 0) == POP_PAIR)
        return pushed;
    return instruction(position, 0) == RETURN || follows_release(position, frame_words) ? bare : whole;
}

bool jfrc_arm_follows_call(const char *pc)
{
    uint32_t word = instruction(pc, -1);
    return (word & 0xfc000000U) == 0x94000000U || (word & 0xfffffc1fU) == 0xd63f0000U;
}
