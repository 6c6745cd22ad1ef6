/* What HotSpot's compilers put around a method's body, on AArch64. Signal-safe. */
#ifndef JFRC_JNI_HOTSPOT_ARM_CODE_H
#define JFRC_JNI_HOTSPOT_ARM_CODE_H

#include <stdbool.h>
#include <stddef.h>

struct jfrc_arm_frame {
    bool is_whole;        /* else it is being built or taken down, and the rest says how far that has come */
    size_t words;         /* below the caller's stack pointer */
    bool has_pushed_pair; /* the caller's frame pointer and the return address are on top of the stack */
};

/* `code` is where the method's instructions start. Some bytes before it and after `position` must be
 * readable. */
struct jfrc_arm_frame jfrc_arm_frame_at(const char *code, const char *position, size_t frame_words);

/* Could `pc` be a return address? */
bool jfrc_arm_follows_call(const char *pc);

#endif
