/* The calling thread's frames in a hosted runtime, such as an interpreter, that has given it a source. */
#ifndef JFRC_EMIT_HOSTED_STACK_H
#define JFRC_EMIT_HOSTED_STACK_H

#include "jfr/constants/store.h"
#include "jfr_vm.h"
#include "os/code_range.h"

/* One without `walk` is none. */
void jfrc_hosted_stack_set_source(const struct jfr_vm_frame_source *source);

/* 0 if it has no source, or no frames. Call inside an open event. */
jfrc_ref jfrc_hosted_stack_ref(struct jfrc_constants *constants, struct jfrc_code_range *code);

/* As jfr_vm_stack_add(). */
bool jfrc_hosted_stack_add(struct jfr_vm_stack *stack, const char *module, const char *function,
                           int32_t line);

#endif
