#include "os/child_stacks.h"

#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MARGIN_BYTES = 64 << 10, /* whole pages on any machine: the guard below, and the record above */
    FREE = 0,
    TAKEN = -1,
};

/* They are reused, and never unmapped. */
struct jfrc_child_stack {
    struct jfrc_child_stack *next;
    size_t bytes;
    _Atomic pthread_t thread;
    _Atomic pid_t state; /* FREE, TAKEN, or the id of a thread that is ending on it */
};

static struct jfrc_child_stack *_Atomic stacks;

static bool try_to_take(struct jfrc_child_stack *stack)
{
    pid_t state = stack->state;
    bool is_free =
        state == FREE || (state != TAKEN && syscall(SYS_tgkill, getpid(), state, 0) != 0 && errno == ESRCH);
    return is_free && atomic_compare_exchange_strong(&stack->state, &state, TAKEN);
}

/* Nested functions need stacks that can be executed. */
static int protection(void)
{
    const ElfW(Phdr) *segments = (const void *)getauxval(AT_PHDR); /* NOLINT(performance-no-int-to-ptr) */
    for (size_t i = 0; segments && i < getauxval(AT_PHNUM); i++) {
        if (segments[i].p_type == PT_GNU_STACK && segments[i].p_flags & PF_X)
            return PROT_READ | PROT_WRITE | PROT_EXEC;
    }
    return PROT_READ | PROT_WRITE;
}

static struct jfrc_child_stack *make(size_t bytes)
{
    size_t all_bytes = MARGIN_BYTES + bytes + MARGIN_BYTES;
    char *memory = mmap(NULL, all_bytes, protection(), MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    mprotect(memory, MARGIN_BYTES, PROT_NONE);
    madvise(memory, all_bytes, MADV_NOHUGEPAGE);
    struct jfrc_child_stack *stack = (void *)(memory + MARGIN_BYTES + bytes);
    *stack = (struct jfrc_child_stack){.next = stacks, .bytes = bytes, .state = TAKEN};
    while (!atomic_compare_exchange_weak(&stacks, &stack->next, stack))
        continue;
    return stack;
}

struct jfrc_child_stack *jfrc_child_stack_take(pthread_attr_t *attributes)
{
    int saved_errno = errno;
    size_t bytes = 0;
    pthread_attr_getstacksize(attributes, &bytes);
    struct jfrc_child_stack *stack = stacks;
    while (stack && !(stack->bytes >= bytes && try_to_take(stack)))
        stack = stack->next;
    if (!stack)
        stack = make((bytes + MARGIN_BYTES - 1) / MARGIN_BYTES * MARGIN_BYTES);
    if (stack) {
        stack->thread = 0;
        pthread_attr_setstack(attributes, (char *)stack - stack->bytes, stack->bytes);
    }
    errno = saved_errno;
    return stack;
}

struct jfrc_child_stack *jfrc_child_stack_of(pthread_t thread)
{
    struct jfrc_child_stack *stack = stacks;
    while (stack && !(stack->thread == thread && stack->state == TAKEN))
        stack = stack->next;
    return stack;
}

void jfrc_child_stack_enter(struct jfrc_child_stack *stack)
{
    if (stack)
        stack->thread = pthread_self();
}

void jfrc_child_stack_leave(struct jfrc_child_stack *stack)
{
    if (stack)
        stack->state = gettid();
}

void jfrc_child_stack_release(struct jfrc_child_stack *stack)
{
    if (stack)
        stack->state = FREE;
}

void jfrc_child_stacks_inherit(void)
{
    for (struct jfrc_child_stack *stack = stacks; stack; stack = stack->next)
        stack->state = stack->thread == pthread_self() ? TAKEN : FREE;
}
