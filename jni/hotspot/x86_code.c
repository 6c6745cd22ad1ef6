#include "jni/hotspot/x86_code.h"

#include <stdint.h>
#include <string.h>

enum {
    PUSH_RBP = 0x55,
    POP_RBP = 0x5d,
    ADD_TO_RSP = 0xc4,
    SUB_FROM_RSP = 0xec,
    MAX_PROLOGUE_BYTES = 160,
    MAX_POLL_BYTES = 13,
    MAX_X87_BYTES = 768,
    CALL = 0xe8,
};

static bool is(const uint8_t *at, const char *bytes)
{
    while (*bytes && *at == (uint8_t)*bytes)
        at++, bytes++;
    return !*bytes;
}

/* The length of the instruction, if it moves the stack pointer by `words` in that way. Else 0. */
static size_t moves_sp(const uint8_t *at, uint8_t operation, size_t words)
{
    uint32_t wide;
    if (at[0] != 0x48 || at[2] != operation)
        return 0;
    memcpy(&wide, at + 3, sizeof wide);
    return at[1] == 0x83 && at[3] == words * 8 ? 4 : at[1] == 0x81 && wide == words * 8 ? 7 : 0;
}

/* The length of an instruction of the safepoint poll before a return. Else 0. */
static size_t poll_bytes(const uint8_t *at)
{
    static const struct {
        const char *start;
        size_t bytes;
    } forms[] = {
        {"\x49\x3b\xa7", 7}, {"\x49\x3b\x67", 4}, {"\x0f\x87", 6},     /* cmp rsp, [r15 + n]; ja */
        {"\x4d\x8b\x97", 7}, {"\x4d\x8b\x57", 4}, {"\x41\x85\x02", 3}, /* mov r10, [r15 + n]; test */
        {"\x85\x05", 6},     {"\x49\xba", 10},                         /* JDK 8: test [rip + n]; mov r10, n */
    };
    for (size_t i = 0; i < sizeof forms / sizeof forms[0]; i++) {
        if (is(at, forms[i].start))
            return forms[i].bytes;
    }
    return 0;
}

static bool follows_release(const uint8_t *at, size_t frame_words)
{
    return moves_sp(at - 4, ADD_TO_RSP, frame_words - 2) == 4 ||
           moves_sp(at - 7, ADD_TO_RSP, frame_words - 2) == 7;
}

static bool follows_pop(const uint8_t *pc, size_t frame_words)
{
    for (const uint8_t *start = pc; start >= pc - MAX_POLL_BYTES; start--) {
        if (start[-1] != POP_RBP || !follows_release(start - 1, frame_words))
            continue;
        const uint8_t *at = start;
        while (at < pc && poll_bytes(at))
            at += poll_bytes(at);
        return at == pc;
    }
    return false;
}

struct jfrc_x86_frame jfrc_x86_frame_at(const char *code, const char *position, size_t frame_words)
{
    const uint8_t *start = (const uint8_t *)code, *pc = (const uint8_t *)position;
    const struct jfrc_x86_frame bare = {0}, pushed = {.words_below_return = 1, .has_pushed_fp = true};

    /* Either "push rbp; sub rsp", or a "sub rsp" that is one word larger and then a store of rbp. */
    for (const uint8_t *at = start; at < start + MAX_PROLOGUE_BYTES && pc < start + MAX_PROLOGUE_BYTES;
         at++) {
        bool is_pushed = at[-1] == PUSH_RBP || (at[-4] == PUSH_RBP && at[-3] == 0x48);
        size_t bytes = moves_sp(at, SUB_FROM_RSP, frame_words - (is_pushed ? 2 : 1));
        if (bytes && pc <= at)
            return is_pushed && (pc == at || pc[-1] == PUSH_RBP) ? pushed : bare;
        if (bytes && !is_pushed && pc == at + bytes)
            return (struct jfrc_x86_frame){.words_below_return = frame_words - 1};
        if (bytes)
            break;
    }
    if (*pc == POP_RBP && follows_release(pc, frame_words))
        return pushed;
    if (*pc == 0xc3 || follows_pop(pc, frame_words))
        return bare;
    return (struct jfrc_x86_frame){.is_whole = true};
}

bool jfrc_x86_follows_call(const char *pc)
{
    const uint8_t *at = (const uint8_t *)pc;
    return at[-5] == CALL || (at[-2] == 0xff && (at[-1] & 0xf8) == 0xd0);
}

const char *jfrc_x86_call_target(const char *pc)
{
    int32_t distance;
    memcpy(&distance, pc - sizeof distance, sizeof distance);
    return (uint8_t)pc[-5] == CALL ? (const char *)((uintptr_t)pc + (uintptr_t)(intptr_t)distance) : NULL;
}

bool jfrc_x86_may_have_pushed(const char *code, const char *position)
{
    for (const char *at = position - 1; at >= code && position - at <= MAX_X87_BYTES; at--) {
        if (is((const uint8_t *)at, "\x48\x83\xec\x08")) /* sub rsp, 8 */
            return true;
    }
    return false;
}
