/* What os/cpu.h reads from an interrupted thread, on every processor. */
#ifndef JFRC_OS_CPU_STATE_H
#define JFRC_OS_CPU_STATE_H

#include <stdint.h>

struct jfrc_cpu_registers {
    uintptr_t pc, sp, fp;
    uintptr_t bytecode;      /* where HotSpot's interpreter keeps its place */
    uintptr_t link;          /* where a call leaves the return address; 0 if that is on the stack */
    uintptr_t sender_sps[2]; /* with a link: where the interpreter may have its caller's stack pointer */
};

/* A system call. */
struct jfrc_cpu_call {
    long number; /* -1 for none */
    uint64_t second_argument;
};

#endif
