/* As Go's -buildmode=pie: it has a dynamic linker but no library, and takes the thread pointer for itself. */
#ifdef __x86_64__
#include <asm/prctl.h>
#include <sys/syscall.h>
#include <time.h>

static void call(long number, long first, const void *second)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
}

__attribute__((force_align_arg_pointer, visibility("default"))) void begin(void)
{
    static long own_data[64];
    call(SYS_arch_prctl, ARCH_SET_FS, own_data + 32);
    for (struct timespec used = {0}; used.tv_nsec < 200000000 && used.tv_sec == 0;)
        call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &used);
    call(SYS_exit_group, 0, NULL);
}
#endif
