#include "os/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "os/thread.h"

/* Not thread-local, since a thread's first use of that may allocate. */
static _Atomic pthread_t avoider;

void jfrc_memory_avoid_heap(bool avoids)
{
    avoider = avoids ? pthread_self() : 0;
}

static bool avoids_heap(void)
{
    pthread_t thread = atomic_load_explicit(&avoider, memory_order_relaxed); /* only its own store matters */
    return thread && pthread_equal(thread, pthread_self());
}

/* The child's next thread would get the stack of the parent's avoider, and with it that id. */
JFRC_AFTER_FORK(1)
{
    if (!avoids_heap())
        avoider = 0;
}

static void *mapped_or_null(void *memory)
{
    return memory == MAP_FAILED ? NULL : memory;
}

void *jfrc_map_zeros(size_t bytes)
{
    return mapped_or_null(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void *jfrc_memory_zeroed(size_t bytes)
{
    return avoids_heap() ? jfrc_map_zeros(bytes) : calloc(1, bytes);
}

void *jfrc_memory_resize(void *memory, size_t old_bytes, size_t new_bytes)
{
    if (!avoids_heap())
        return realloc(memory, new_bytes);
    return memory ? mapped_or_null(mremap(memory, old_bytes, new_bytes, MREMAP_MAYMOVE))
                  : jfrc_memory_zeroed(new_bytes);
}

void jfrc_memory_free(void *memory, size_t bytes)
{
    if (memory && avoids_heap())
        munmap(memory, bytes);
    else if (memory)
        free(memory);
}

static void swap(char *a, char *b, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        char kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

static void sift_down(char *items, size_t at, size_t count, size_t item_bytes,
                      int (*compare)(const void *, const void *))
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child +=
            child + 1 < count && compare(items + child * item_bytes, items + (child + 1) * item_bytes) < 0;
        if (compare(items + at * item_bytes, items + child * item_bytes) >= 0)
            return;
        swap(items + at * item_bytes, items + child * item_bytes, item_bytes);
    }
}

void jfrc_sort(void *items, size_t count, size_t item_bytes, int (*compare)(const void *, const void *))
{
    if (count > 1 && !avoids_heap()) {
        qsort(items, count, item_bytes, compare);
        return;
    }
    for (size_t at = count / 2; at-- > 0;)
        sift_down(items, at, count, item_bytes, compare);
    for (; count > 1; count--) {
        swap(items, (char *)items + (count - 1) * item_bytes, item_bytes);
        sift_down(items, 0, count - 1, item_bytes, compare);
    }
}

/* The kernel reads the eight bytes of the signal set before it refuses the operation. */
bool jfrc_memory_can_read(const void *address)
{
    return address && syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != 0 &&
           errno == EINVAL;
}

static bool is_mapped(struct jfrc_peeker *peeker, uintptr_t address)
{
    const uintptr_t least_page_bytes = 4096, page = address & -least_page_bytes;
    if (page != peeker->mapped_page && !jfrc_memory_can_read((const void *)page))
        return false;
    peeker->mapped_page = page;
    return page != 0;
}

/*
 * Not memcpy(), which a host that was built with a sanitizer checks. A guessed address may lie between two of
 * its variables, or where a thread of its own is writing.
 */
__attribute__((no_sanitize("address", "thread"))) static void
copy_unwatched(char *out, const volatile char *from, size_t size)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    size_t done = 0;
    for (; size - done >= sizeof(word); done += sizeof(word))
        *(word *)(out + done) = *(const volatile word *)(from + done);
    for (; done < size; done++)
        out[done] = from[done];
}

bool jfrc_peek(struct jfrc_peeker *peeker, void *out, const void *address, size_t size)
{
    static _Atomic bool is_refused; /* as by a container's filter */
    bool is_read = peeker->trust == JFRC_TRUST_FULLY || size == 0;
    if (!is_read && peeker->trust == JFRC_TRUST_NOT && !is_refused) {
        ssize_t count = process_vm_readv(gettid(), &(struct iovec){out, size}, 1,
                                         &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0);
        if (count == (ssize_t)size)
            return true;
        if (count < 0 && (errno == EPERM || errno == ENOSYS))
            is_refused = true;
    }
    if (!is_read && (peeker->trust == JFRC_TRUST_IF_MAPPED || is_refused))
        is_read = is_mapped(peeker, (uintptr_t)address) && is_mapped(peeker, (uintptr_t)address + size - 1);
    if (is_read)
        copy_unwatched(out, address, size);
    else
        memset(out, 0, size);
    return is_read;
}
