#include "jni/events/merge/attachers.h"

#include <stdatomic.h>

#include "jni/events/merge/group_table.h"
#include "jni/events/source/worker.h"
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

static bool must_wait(void)
{
    return jfrc_monotonic_ns() < held_until_ns || (jfrc_group_table_is_missing() && !jfrc_is_worker());
}

static jint attach_in_turn(attach_fn *attach_to_vm, JavaVM *vm, void **env, void *arguments)
{
    if (inner->GetEnv(vm, &(void *){NULL}, JNI_VERSION_1_2) == JNI_OK)
        return attach_to_vm(vm, env, arguments);
    uint64_t round = count_in(), deadline_ns = jfrc_monotonic_ns() + HOLD_MS * JFRC_NS_PER_MS;
    for (; must_wait() && jfrc_monotonic_ns() < deadline_ns; round = count_in()) {
        count_out(round);
        while (jfrc_monotonic_ns() < held_until_ns && jfrc_monotonic_ns() < deadline_ns)
            nap();
        if (!jfrc_is_worker() && jfrc_monotonic_ns() < deadline_ns)
            jfrc_group_table_await(deadline_ns);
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

void jfrc_attachers_hold_off(JNIEnv *env)
{
    uint64_t waited_ns = 0;
    for (;;) {
        uint64_t now_ns = jfrc_monotonic_ns();
        held_until_ns = now_ns + HOLD_MS * JFRC_NS_PER_MS;
        if ((uint32_t)attaching == 0)
            return;
        if (waited_ns < DRAIN_MS * JFRC_NS_PER_MS) {
            nap();
            waited_ns += jfrc_monotonic_ns() - now_ns;
            (*env)->ExceptionCheck(env); /* waits out a safepoint, as they do, and that time does not count */
        } else {                         /* they are probably in Java code, and so have their objects */
            attaching = ((attaching >> 32) + 1) << 32;
        }
    }
}

void jfrc_attachers_let_in(bool is_recording)
{
    jfrc_group_table_note_chunk(is_recording);
    held_until_ns = 0;
}
