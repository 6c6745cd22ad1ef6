#include <criterion/criterion.h>
#include <string.h>

#include "jni/hotspot/x86_code.h"

enum {
    FRAME_WORDS = 6,
    WHOLE = -1,
    MARGIN = 256,
};

/* An instruction, and how many words lie below the return address when it is about to run. */
struct instruction {
    const char *bytes;
    size_t length;
    int words;
};

#define DO(bytes, words)                \
    {                                   \
        bytes, sizeof(bytes) - 1, words \
    }

static void check(const struct instruction *method, size_t count)
{
    char code[3 * MARGIN] = {0}, *at = code + MARGIN;
    for (size_t i = 0; i < count; at += method[i++].length)
        memcpy(at, method[i].bytes, method[i].length);
    at = code + MARGIN;
    for (size_t i = 0; i < count; at += method[i++].length) {
        struct jfrc_x86_frame frame = jfrc_x86_frame_at(code + MARGIN, at, FRAME_WORDS);
        cr_assert_eq(frame.is_whole ? WHOLE : (int)frame.words_below_return, method[i].words, "at %zu", i);
        cr_assert_eq(frame.has_pushed_fp, method[i].words == 1, "at %zu", i);
    }
}

Test(x86_code, a_method_that_bangs_its_stack_and_compares_at_return)
{
    const struct instruction method[] = {
        DO("\x89\x84\x24\x00\xc0\xfe\xff", 0), /* mov [rsp - n], eax */
        DO("\x55", 0),                         /* push rbp */
        DO("\x48\x83\xec\x20", 1),             /* sub rsp, 32 */
        DO("\xb8\x5d\x5d\x55\x5d", WHOLE),     /* mov eax, with bytes like push and pop */
        DO("\x48\x83\xc4\x20", WHOLE),         /* add rsp, 32 */
        DO("\x5d", 1),                         /* pop rbp */
        DO("\x49\x3b\xa7\x40\x03\x00\x00", 0), /* cmp rsp, [r15 + n] */
        DO("\x0f\x87\x01\x00\x00\x00", 0),     /* ja */
        DO("\xc3", 0),                         /* ret */
        DO("\x90", WHOLE),                     /* a later block of the body */
    };
    check(method, sizeof method / sizeof *method);
}

Test(x86_code, a_leaf_that_stores_its_frame_pointer_and_reads_the_polling_page)
{
    const struct instruction method[] = {
        DO("\x48\x81\xec\x28\x00\x00\x00", 0),       /* sub rsp, 40 */
        DO("\x48\x89\x6c\x24\x20", FRAME_WORDS - 1), /* mov [rsp + 32], rbp */
        DO("\x48\x83\xc4\x20", WHOLE),               /* add rsp, 32 */
        DO("\x5d", 1),                               /* pop rbp */
        DO("\x4d\x8b\x97\x08\x01\x00\x00", 0),       /* mov r10, [r15 + n] */
        DO("\x41\x85\x02", 0),                       /* test [r10], eax */
        DO("\xc3", 0),                               /* ret */
    };
    check(method, sizeof method / sizeof *method);
}

Test(x86_code, a_method_that_keeps_frame_pointers)
{
    const struct instruction method[] = {
        DO("\x55", 0),             /* push rbp */
        DO("\x48\x8b\xec", 1),     /* mov rbp, rsp */
        DO("\x48\x83\xec\x20", 1), /* sub rsp, 32 */
        DO("\x90", WHOLE),
    };
    check(method, sizeof method / sizeof *method);
}

Test(x86_code, only_a_direct_call_has_a_target)
{
    static const char code[] = "\xe8\xfb\xff\xff\xff"  /* call itself */
                               "\x90\x90\x41\xff\xd2"; /* call r10 */
    cr_assert_eq(jfrc_x86_call_target(code + 5), code);
    cr_assert_null(jfrc_x86_call_target(code + 10));
}

Test(x86_code, x87_code_begins_by_taking_a_word)
{
    static const char code[] = "\x48\x83\xec\x20" /* sub rsp, 32 */
                               "\x48\x83\xec\x08" /* sub rsp, 8 */
                               "\xd9\x3c\x24";    /* fnstcw [rsp] */
    cr_assert_not(jfrc_x86_may_have_pushed(code, code + 4));
    cr_assert(jfrc_x86_may_have_pushed(code, code + 8));
}
