/* Turns the addresses of a sample into a stack trace. All is the sampling thread's. */
#ifndef JFRC_SAMPLER_STACKS_H
#define JFRC_SAMPLER_STACKS_H

#include "jfr/constants/value.h"
#include "os/unwind/unwind.h"

/* Notes the files that are loaded now. A sample can be named once this has been called after it was taken. */
void jfrc_sampled_files_refresh(void);

/*
 * The first `count` native frames, over the stack `below` unless that is 0. A walk that has failed ends in
 * the frame jfrcore.failedWalk. Call inside an open event.
 */
jfrc_ref jfrc_sampled_stack_ref(const struct jfrc_unwound *native, size_t count, jfrc_ref below);

#endif
