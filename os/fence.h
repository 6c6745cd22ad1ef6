/* For memory that is read without a lock as it changes: the image of a region. Signal-safe. */
#ifndef JFRC_OS_FENCE_H
#define JFRC_OS_FENCE_H

#include <stdatomic.h>

/*
 * Whoever sees a later store, and then has an acquire fence, sees all earlier ones. No atomic operation says
 * that of the plain stores that follow it, not even a sequentially consistent one, and AArch64 lets them
 * overtake.
 */
static inline void jfrc_fence_stores(void)
{
#ifdef __SANITIZE_THREAD__ /* which has no fences */
    atomic_signal_fence(memory_order_release);
#else
    atomic_thread_fence(memory_order_release);
#endif
}

#endif
