/* What HotSpot's compilers put around a method's body, on x86-64. Signal-safe. */
#ifndef JFRC_JNI_HOTSPOT_X86_CODE_H
#define JFRC_JNI_HOTSPOT_X86_CODE_H

#include <stdbool.h>
#include <stddef.h>

struct jfrc_x86_frame {
    bool is_whole; /* else it is being built or taken down, and the rest says how far that has come */
    size_t words_below_return;
    bool has_pushed_fp; /* the caller's frame pointer is on top of the stack, and not in its register */
};

/* `code` is where the method's instructions start. Some bytes before it and after `position` must be
 * readable. */
struct jfrc_x86_frame jfrc_x86_frame_at(const char *code, const char *position, size_t frame_words);

/* Could `pc` be a return address? */
bool jfrc_x86_follows_call(const char *pc);

/* Where the call before that return address goes. NULL unless it is a direct one. */
const char *jfrc_x86_call_target(const char *pc);

/* Could `position` be in inlined x87 code, which takes some words of the stack for a moment? */
bool jfrc_x86_may_have_pushed(const char *code, const char *position);

#endif
