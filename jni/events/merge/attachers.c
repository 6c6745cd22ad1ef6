#include "jni/events/merge/attachers.h"

#include <stdatomic.h>

#include "os/time.h"

enum {
    DRAIN_MS = 1000,
    HOLD_MS = 5000, /* a debugger may suspend the holder */
    NAP_NS = 100000,
};

typedef jint JNICALL attach_fn(JavaVM *vm, void **env, void *arguments);

static const struct JNIInvokeInterface_ *inner;

/*
 * Each side writes its own and then reads the other's, so one of them sees the other. The low half of
 * `attaching` counts threads. The high half rises when those have taken too long, and then they count no
 * more.
 */
static _Atomic uint64_t attaching, held_until_ns;

static uint64_t count_in(void)
{
    return attaching++ >> 32;
}

static void count_out(uint64_t round)
{
    uint64_t seen = attaching;
    while (seen >> 32 == round && !atomic_compare_exchange_weak(&attaching, &seen, seen - 1))
        continue;
}

static void nap(void)
{
    jfrc_sleep_until(jfrc_monotonic_ns() + NAP_NS);
}

static jint attach_in_turn(attach_fn *attach_to_vm, JavaVM *vm, void **env, void *arguments)
{
    if (inner->GetEnv(vm, &(void *){NULL}, JNI_VERSION_1_2) == JNI_OK)
        return attach_to_vm(vm, env, arguments);
    uint64_t round = count_in();
    for (; jfrc_monotonic_ns() < held_until_ns; round = count_in()) {
        count_out(round);
        while (jfrc_monotonic_ns() < held_until_ns)
            nap();
    }
    jint result = attach_to_vm(vm, env, arguments);
    count_out(round);
    return result;
}

static jint JNICALL attach(JavaVM *vm, void **env, void *arguments)
{
    return attach_in_turn(inner->AttachCurrentThread, vm, env, arguments);
}

static jint JNICALL attach_as_daemon(JavaVM *vm, void **env, void *arguments)
{
    return attach_in_turn(inner->AttachCurrentThreadAsDaemon, vm, env, arguments);
}

void jfrc_attachers_watch(JavaVM *vm)
{
    static struct JNIInvokeInterface_ outer;
    inner = *vm;
    outer = *inner;
    outer.AttachCurrentThread = attach;
    outer.AttachCurrentThreadAsDaemon = attach_as_daemon;
    __atomic_store_n(vm, &outer, __ATOMIC_RELEASE); /* other threads are calling through it */
}

void jfrc_attachers_hold_off(void)
{
    uint64_t start_ns = jfrc_monotonic_ns();
    held_until_ns = start_ns + HOLD_MS * JFRC_NS_PER_MS;
    while ((uint32_t)attaching > 0) {
        if (jfrc_monotonic_ns() < start_ns + DRAIN_MS * JFRC_NS_PER_MS)
            nap();
        else /* they are probably in Java code, and so have their objects */
            attaching = ((attaching >> 32) + 1) << 32;
    }
}

void jfrc_attachers_let_in(void)
{
    held_until_ns = 0;
}
