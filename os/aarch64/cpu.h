/* AArch64. All is signal-safe. See os/x86_64/cpu.h for the meanings. */
#ifndef JFRC_OS_AARCH64_CPU_H
#define JFRC_OS_AARCH64_CPU_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "os/cpu_state.h"
#include "os/memory.h"

#define JFRC_CPU_CLOCK_SOURCE "arch_sys_counter"
#define JFRC_CPU_WALKS_FRAMES true
#define JFRC_CPU_IS_ARM true

/* Without the barrier the counter may be read early, and an event could end before it began. */
static inline uint64_t jfrc_cpu_counter(void)
{
    uint64_t count;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

static inline uint64_t jfrc_cpu_counter_rate(void)
{
    uint64_t rate;
    __asm__("mrs %0, cntfrq_el0" : "=r"(rate));
    return rate;
}

static inline bool jfrc_cpu_name_has_rate(void)
{
    return false;
}

/* Pointer authentication signs the upper bits. Code lies below 2^48, unless a program asks for more. */
static inline const char *jfrc_cpu_code_address(const char *stored)
{
    return (const char *)((uintptr_t)stored & ((UINT64_C(1) << 48) - 1));
}

/* The sender's stack pointer is in x13 up to JDK 19, and then in x19. */
static inline struct jfrc_cpu_registers jfrc_cpu_registers_of(const ucontext_t *context)
{
    const mcontext_t *all = &context->uc_mcontext;
    return (struct jfrc_cpu_registers){.pc = all->pc,
                                       .sp = all->sp,
                                       .fp = all->regs[29],
                                       .bytecode = all->regs[22],
                                       .link = all->regs[30],
                                       .sender_sps = {all->regs[13], all->regs[19]}};
}

/* Only its instruction tells. */
static inline struct jfrc_cpu_call jfrc_cpu_restarted_call(const ucontext_t *context)
{
    const uint32_t svc = 0xd4000001;
    const mcontext_t *all = &context->uc_mcontext;
    uint32_t next;
    jfrc_peek(&(struct jfrc_peeker){.trust = JFRC_TRUST_IF_MAPPED}, &next, (const void *)all->pc,
              sizeof next);
    return (struct jfrc_cpu_call){next == svc ? (long)all->regs[8] : -1, all->regs[1]};
}

static inline void jfrc_cpu_end_call(ucontext_t *context, long result)
{
    context->uc_mcontext.regs[0] = (uint64_t)result;
    context->uc_mcontext.pc += sizeof(uint32_t);
}

#endif
