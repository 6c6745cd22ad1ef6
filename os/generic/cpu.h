/* Any other processor: the clock is the kernel's, and no frame is read. See os/x86_64/cpu.h for the meanings.
 */
#ifndef JFRC_OS_GENERIC_CPU_H
#define JFRC_OS_GENERIC_CPU_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "os/cpu_state.h"
#include "os/macros.h"
#include "os/time.h"

#define JFRC_CPU_CLOCK_SOURCE "none"
#define JFRC_CPU_WALKS_FRAMES false
#define JFRC_CPU_IS_ARM false

static inline uint64_t jfrc_cpu_counter(void)
{
    return jfrc_monotonic_ns();
}

static inline uint64_t jfrc_cpu_counter_rate(void)
{
    return 0;
}

static inline const char *jfrc_cpu_code_address(const char *stored)
{
    return stored;
}

static inline bool jfrc_cpu_name_has_rate(void)
{
    return false;
}

static inline struct jfrc_cpu_registers jfrc_cpu_registers_of(const ucontext_t *context JFRC_UNUSED)
{
    return (struct jfrc_cpu_registers){0};
}

static inline struct jfrc_cpu_call jfrc_cpu_restarted_call(const ucontext_t *context JFRC_UNUSED)
{
    return (struct jfrc_cpu_call){.number = -1};
}

static inline void jfrc_cpu_end_call(ucontext_t *context JFRC_UNUSED, long result JFRC_UNUSED)
{
}

#endif
