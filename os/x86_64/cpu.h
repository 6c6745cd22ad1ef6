/* x86-64. All is signal-safe. */
#ifndef JFRC_OS_X86_64_CPU_H
#define JFRC_OS_X86_64_CPU_H

#include <cpuid.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include "os/cpu_state.h"

/* The kernel's name for the clock that jfrc_cpu_counter() reads. */
#define JFRC_CPU_CLOCK_SOURCE "tsc"

static inline uint64_t jfrc_cpu_counter(void)
{
    return __builtin_ia32_rdtsc();
}

/* In a second, or 0 if it has to be measured. */
static inline uint64_t jfrc_cpu_counter_rate(void)
{
    return 0;
}

/* Does the processor's name give the counter's rate? */
static inline bool jfrc_cpu_name_has_rate(void)
{
    const unsigned first_leaf = 0x80000002;
    unsigned name[3][4] = {0};
    for (unsigned i = 0; i < 3; i++)
        __get_cpuid(first_leaf + i, &name[i][0], &name[i][1], &name[i][2], &name[i][3]);
    return memmem(name, sizeof name, "GHz", strlen("GHz")) != NULL;
}

static inline struct jfrc_cpu_registers jfrc_cpu_registers_of(const ucontext_t *context)
{
    const greg_t *all = context->uc_mcontext.gregs;
    return (struct jfrc_cpu_registers){.pc = (uintptr_t)all[REG_RIP],
                                       .sp = (uintptr_t)all[REG_RSP],
                                       .fp = (uintptr_t)all[REG_RBP],
                                       .bytecode = (uintptr_t)all[REG_R13]};
}

/* The one that the thread will make again after its handler. The instruction has left its end in rcx. */
static inline struct jfrc_cpu_call jfrc_cpu_restarted_call(const ucontext_t *context)
{
    const greg_t *all = context->uc_mcontext.gregs;
    bool is_restarted = all[REG_RCX] == all[REG_RIP] + 2 && all[REG_R11] == all[REG_EFL];
    return (struct jfrc_cpu_call){is_restarted ? all[REG_RAX] : -1, (uint64_t)all[REG_RSI]};
}

/* Makes that return instead. */
static inline void jfrc_cpu_end_call(ucontext_t *context, long result)
{
    context->uc_mcontext.gregs[REG_RAX] = result;
    context->uc_mcontext.gregs[REG_RIP] += 2;
}

/* A return address as it is found on a stack, without any signature. */
static inline const char *jfrc_cpu_code_address(const char *stored)
{
    return stored;
}

/* Whether the library knows this processor's frames, and whether they are AArch64's. */
#define JFRC_CPU_WALKS_FRAMES true
#define JFRC_CPU_IS_ARM false

#endif
