#include "preload/other_stack.h"

#include <stddef.h>
#include <sys/mman.h>

enum {
    STACK_BYTES = 256 << 10
};

#if defined(__x86_64__)
#define SWITCH "push %rbp; mov %rsp, %rbp; mov %rdx, %rsp; call *%rsi; leave; ret"
#elif defined(__aarch64__)
#define SWITCH \
    "stp x29, x30, [sp, -16]!; mov x29, sp; mov sp, x2; blr x1; mov sp, x29; ldp x29, x30, [sp], 16; ret"
#endif

#ifdef SWITCH
__attribute__((visibility("hidden"))) void jfrc_call_below(int argument, void (*run)(int), char *top);
__asm__(".pushsection .text; .p2align 4; .globl jfrc_call_below; .hidden jfrc_call_below\n"
        ".type jfrc_call_below, %function; jfrc_call_below: " SWITCH "; .popsection");
#else
#define jfrc_call_below(argument, run, top) (run)(argument)
#endif

void jfrc_call_on_other_stack(void (*run)(int), int argument)
{
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED) {
        run(argument);
        return;
    }
    jfrc_call_below(argument, run, stack + STACK_BYTES);
    munmap(stack, STACK_BYTES);
}
