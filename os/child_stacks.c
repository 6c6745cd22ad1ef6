#include "os/child_stacks.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

enum {
    MARGIN_BYTES = 64 << 10, /* whole pages on any machine: the guard below, and the record above */
};

enum state {
    FREE,
    TAKEN,
    UNWATCHED, /* its thread is joined by the next to want the stack, since only that tells of its end */
};

/* They are reused, and never unmapped. */
struct stack {
    struct stack *next;
    size_t bytes;
    _Atomic pthread_t thread; /* or 0 */
    _Atomic enum state state;
};

static struct stack *_Atomic stacks;
static bool is_child;

static char *bottom_of(struct stack *stack)
{
    return (char *)stack - stack->bytes;
}

static bool take(struct stack *stack)
{
    enum state state = stack->state;
    if (state == TAKEN || !atomic_compare_exchange_strong(&stack->state, &state, TAKEN))
        return false;
    bool is_free = state == FREE || pthread_tryjoin_np(stack->thread, NULL) == 0;
    if (is_free)
        stack->thread = 0;
    else
        stack->state = UNWATCHED;
    return is_free;
}

static struct stack *make(size_t bytes)
{
    size_t all_bytes = MARGIN_BYTES + bytes + MARGIN_BYTES;
    char *memory =
        mmap(NULL, all_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    mprotect(memory, MARGIN_BYTES, PROT_NONE);
    madvise(memory, all_bytes, MADV_NOHUGEPAGE);
    struct stack *stack = (void *)(memory + MARGIN_BYTES + bytes);
    *stack = (struct stack){.next = stacks, .bytes = bytes, .state = TAKEN};
    while (!atomic_compare_exchange_weak(&stacks, &stack->next, stack))
        continue;
    return stack;
}

static struct stack *find_or_make(size_t bytes)
{
    for (struct stack *stack = stacks; stack; stack = stack->next) {
        if (stack->bytes >= bytes && take(stack))
            return stack;
    }
    return make((bytes + MARGIN_BYTES - 1) / MARGIN_BYTES * MARGIN_BYTES);
}

static int start_in_child(pthread_t *thread, pthread_attr_t *attributes, void *(*run)(void *), void *context)
{
    size_t bytes = 0;
    pthread_attr_getstacksize(attributes, &bytes);
    struct stack *stack = find_or_make(bytes);
    if (!stack)
        return EAGAIN;
    pthread_attr_setstack(attributes, bottom_of(stack), stack->bytes);
    pthread_t unwatched;
    int error = pthread_create(thread ? thread : &unwatched, attributes, run, context);
    if (error) {
        stack->state = FREE;
    } else if (thread) {
        stack->thread = *thread;
    } else {
        stack->thread = unwatched;
        stack->state = UNWATCHED;
    }
    return error;
}

int jfrc_child_stacks_start(pthread_t *thread, pthread_attr_t *attributes, void *(*run)(void *),
                            void *context)
{
    if (is_child)
        return start_in_child(thread, attributes, run, context);
    pthread_attr_setdetachstate(attributes, thread ? PTHREAD_CREATE_JOINABLE : PTHREAD_CREATE_DETACHED);
    return pthread_create(thread ? thread : &(pthread_t){0}, attributes, run, context);
}

void jfrc_child_stacks_join(pthread_t thread)
{
    struct stack *stack = stacks;
    while (stack && stack->thread != thread)
        stack = stack->next;
    pthread_join(thread, NULL);
    if (stack) {
        stack->thread = 0;
        stack->state = FREE;
    }
}

/* One of ours may have forked, and goes on where it is. */
void jfrc_child_stacks_begin(void)
{
    stacks = NULL;
    is_child = true;
}
