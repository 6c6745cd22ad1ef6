/* What Debian's static libraries call, having been hardened against a later glibc. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static size_t within(size_t size, size_t room)
{
    if (size > room)
        abort();
    return size;
}

void *__memcpy_chk(void *to, const void *from, size_t size, size_t room)
{
    return memcpy(to, from, within(size, room));
}

void *__memmove_chk(void *to, const void *from, size_t size, size_t room)
{
    return memmove(to, from, within(size, room));
}

void *__memset_chk(void *to, int byte, size_t size, size_t room)
{
    return memset(to, byte, within(size, room));
}

int __snprintf_chk(char *to, size_t size, int level, size_t room, const char *format, ...)
{
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(to, within(size, room), format, arguments);
    va_end(arguments);
    return length;
}

int __sprintf_chk(char *to, int level, size_t room, const char *format, ...)
{
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(to, room < INT32_MAX ? room : INT32_MAX, format, arguments);
    va_end(arguments);
    return length < 0 ? length : (int)within((size_t)length, room - 1);
}

int __fprintf_chk(FILE *out, int level, const char *format, ...)
{
    (void)level;
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(out, format, arguments);
    va_end(arguments);
    return length;
}

/* On AArch64 the stack protector's secret is a variable of the dynamic linker, which we do not link. */
uintptr_t __stack_chk_guard;

__attribute__((constructor(101))) static void choose_guard(void)
{
    memcpy(&__stack_chk_guard, (const void *)getauxval(AT_RANDOM), sizeof __stack_chk_guard);
}

/* GCC's atomics for AArch64 ask by this name what the processor has. */
unsigned long __getauxval(unsigned long type)
{
    return getauxval(type);
}
