/* x86-64. All is signal-safe. */
#ifndef JFRC_OS_X86_64_CPU_H
#define JFRC_OS_X86_64_CPU_H

#include <cpuid.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

/* The kernel's name for the clock that jfrc_cpu_counter() reads. */
#define JFRC_CPU_CLOCK_SOURCE "tsc"

static inline uint64_t jfrc_cpu_counter(void)
{
    return __builtin_ia32_rdtsc();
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

/* Of an interrupted thread. `bytecode` is the register in which HotSpot's interpreter keeps its place. */
struct jfrc_cpu_registers {
    uintptr_t pc, sp, fp, bytecode;
};

static inline struct jfrc_cpu_registers jfrc_cpu_registers_of(const ucontext_t *context)
{
    const greg_t *all = context->uc_mcontext.gregs;
    return (struct jfrc_cpu_registers){(uintptr_t)all[REG_RIP], (uintptr_t)all[REG_RSP],
                                       (uintptr_t)all[REG_RBP], (uintptr_t)all[REG_R13]};
}

/* Whether the library knows this processor's frames. */
#define JFRC_CPU_WALKS_FRAMES true

#endif
