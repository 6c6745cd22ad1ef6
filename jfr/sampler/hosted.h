/*
 * The frames of a hosted runtime, in samples.
 *
 * An interpreter's stack cannot be read at any instruction. So the signal handler only asks the runtime to
 * stop by, and the sample waits for the frames that the thread gives at its next safepoint.
 */
#ifndef JFRC_SAMPLER_HOSTED_H
#define JFRC_SAMPLER_HOSTED_H

#include "jfr/sampler/host.h"
#include "jfr_vm.h"

/* As jfr_vm_set_frame_source() and jfr_vm_on_safepoint(). */
enum jfrc_status jfrc_hosted_set_source(const struct jfr_vm_frame_source *source);
void jfrc_hosted_answer(void);

/* As the members of jfrc_profile_host. */
void jfrc_hosted_interrupt(struct jfrc_sample *sample, const ucontext_t *context);
void jfrc_hosted_resume(void);
void jfrc_hosted_describe(const struct jfrc_sample *sample,
                          void (*sink)(const struct jfrc_sample *sample, jfrc_ref stack));

/* Passes on the samples that have their frames, or have waited too long, or all. */
void jfrc_hosted_settle(bool settles_all);

#endif
