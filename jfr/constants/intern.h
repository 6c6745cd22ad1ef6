/* Typed ways into the store. Each returns a constant that is not held, or 0 (see store.h). */
#ifndef JFRC_CONSTANTS_INTERN_H
#define JFRC_CONSTANTS_INTERN_H

#include "jfr/constants/store.h"

/* UTF-8, which may contain NUL. NULL `data` is the null string. */
struct jfrc_text {
    const char *data;
    size_t length;
};

struct jfrc_thread_info {
    struct jfrc_text os_name;
    uint64_t os_id;
    struct jfrc_text java_name;
    uint64_t java_id;
    jfrc_ref group;
    bool is_virtual;
    bool is_of_jvm; /* so no other thread has had its `java_id` */
};

struct jfrc_frame {
    jfrc_ref method;
    int32_t line; /* -1 if unknown */
    int32_t bytecode_index;
    enum jfrc_frame_type type;
};

/* 0 for the null string. */
jfrc_ref jfrc_intern_symbol(struct jfrc_constants *constants, struct jfrc_text text);
jfrc_ref jfrc_intern_name(struct jfrc_constants *constants, const char *name);
jfrc_ref jfrc_intern_thread_group(struct jfrc_constants *constants, jfrc_ref parent, struct jfrc_text name);
jfrc_ref jfrc_intern_thread(struct jfrc_constants *constants, const struct jfrc_thread_info *thread);

/* A frame that stands for what is missing, like jfrcore.failedWalk(). */
struct jfrc_frame jfrc_intern_remark(struct jfrc_constants *constants, const char *remark);

/* `frames` starts with the innermost. */
jfrc_ref jfrc_intern_stack(struct jfrc_constants *constants, const struct jfrc_frame *frames, size_t count,
                           bool truncated);

/* Likewise, with the frames of the stack `below` after them. */
jfrc_ref jfrc_intern_stack_over(struct jfrc_constants *constants, const struct jfrc_frame *frames,
                                size_t count, jfrc_ref below);

/* A method that is known only by its address so far (jfr/recorder/symbols.h). */
jfrc_ref jfrc_intern_code_address(struct jfrc_constants *constants, uint64_t address, uint64_t generation);

/* For the pools whose parts are all numbers or refs, given in the order of their layout. */
jfrc_ref jfrc_intern_parts(struct jfrc_constants *constants, enum jfrc_pool_id pool,
                           const uint64_t parts[static JFRC_MAX_PARTS]);

/* Likewise, for a class or a method that the VM may have a number for. A value that it has already stays. */
jfrc_ref jfrc_intern_parts_as(struct jfrc_constants *constants, enum jfrc_pool_id pool, uint64_t vm_id,
                              const uint64_t parts[static JFRC_MAX_PARTS]);

#endif
