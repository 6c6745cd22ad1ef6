/*
 * Allocation samples. The VM picks a byte about every 512 KiB, at random, and tells of the object that has
 * it. Each such object stands for a known number of bytes, and the throttle merges those and drops none.
 */
#include <math.h>
#include <pthread.h>

#include "jni/events/heap/leaks.h"
#include "jni/events/source/pending.h"
#include "jni/events/source/source.h"
#include "jni/jdk/jvm.h"
#include "os/clock.h"
#include "os/loaded_files.h"

enum {
    INTERVAL_BYTES = 512 << 10,
    OUTSIDE_TLAB_BYTES = 4 * INTERVAL_BYTES, /* from here an object is all but sure to be picked */
    DOUBLINGS_A_PERIOD = 40,
};

static struct jfrc_vm_type sample_type = {.name = "jdk.ObjectAllocationSample"},
                           in_tlab_type = {.name = "jdk.ObjectAllocationInNewTLAB"},
                           outside_tlab_type = {.name = "jdk.ObjectAllocationOutsideTLAB"};

/*
 * Takes a sample each time that the weights add up to a stride, so every byte has the same chance. The stride
 * doubles for every so many samples beyond the rate, and shrinks again as time makes up for them.
 */
static struct {
    pthread_mutex_t lock;
    double owed_bytes, excess_samples;
    uint64_t last_ticks;
} throttle = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The weight of the sample to take now, or 0 for none. */
static double throttled(double weight, uint64_t now)
{
    const struct jfrc_event_settings *settings = jfrc_vm_type_settings(&sample_type);
    double samples = (double)settings->throttle_samples, period_ms = (double)settings->throttle_period_ms;
    if (samples < 0 || period_ms <= 0)
        return weight;
    if (samples == 0)
        return 0;
    double period_ticks = period_ms * (double)jfrc_clock_ticks_per_second() / 1000;

    pthread_mutex_lock(&throttle.lock);
    if (now > throttle.last_ticks) {
        throttle.excess_samples -= (double)(now - throttle.last_ticks) / period_ticks * samples;
        throttle.last_ticks = now;
    }
    throttle.excess_samples = fmax(throttle.excess_samples, 0);
    throttle.owed_bytes += weight;
    double doublings = fmin(throttle.excess_samples / samples * DOUBLINGS_A_PERIOD, 64);
    double stride = INTERVAL_BYTES * (exp2(doublings) - 1);
    double taken = throttle.owed_bytes - (stride < INTERVAL_BYTES ? 0 : fmod(throttle.owed_bytes, stride));
    throttle.owed_bytes -= taken;
    throttle.excess_samples += taken > 0;
    pthread_mutex_unlock(&throttle.lock);
    return taken;
}

/* Its size over its chance to be picked. */
static double weight_of(jlong bytes)
{
    double intervals = (double)bytes / INTERVAL_BYTES, picked = -expm1(-intervals);
    if (!jfrc_jvm_if_ready()->jdk->sampler_favours_next_object)
        return (double)bytes / picked;
    /* The mean number of such objects from one pick to the next, nearly. */
    double odds = (1 - picked) / picked;
    return (double)bytes * (1 + intervals * odds * odds);
}

static void submit(JNIEnv *env, struct jfrc_vm_type *type, uint64_t now, jclass class, jlong bytes,
                   double weight)
{
    struct jfrc_pending *event = weight > 0 ? jfrc_pending_of_caller(env, type, now) : NULL;
    if (event) {
        JFRC_PENDING_ADD(event, JFRC_NUMBER("allocationSize", bytes), JFRC_NUMBER("weight", weight),
                         JFRC_NUMBER("tlabSize", weight));
        jfrc_pending_set_class(env, event, "objectClass", class);
        jfrc_pending_submit(event);
    }
}

static void JNICALL on_sample(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread JFRC_UNUSED,
                              jobject object, jclass class, jlong bytes)
{
    uint64_t now = jfrc_clock_ticks();
    double weight = weight_of(bytes);
    if (jfrc_vm_type_is_on(&sample_type))
        submit(env, &sample_type, now, class, bytes, throttled(weight, now));
    submit(env, bytes < OUTSIDE_TLAB_BYTES ? &in_tlab_type : &outside_tlab_type, now, class, bytes, weight);
    if (jfrc_vm_type_is_on(&jfrc_old_object_type))
        jfrc_leaks_offer(env, object, bytes, weight);
}

static const char *turn(JNIEnv *env JFRC_UNUSED, bool on)
{
    jvmtiEnv *jvmti = jfrc_source_jvmti;
    const jvmtiCapabilities needed = {.can_generate_sampled_object_alloc_events = 1};
    if (jfrc_jvm_if_ready()->jdk->lacks_allocation_sampler)
        return on ? "this JDK's JVMTI has no allocation sampler" : NULL;
    if (jfrc_jvm_if_ready()->jdk->sampler_fears_debuggers && jfrc_library_is_loaded("libjdwp.so"))
        return on ? "the allocation sampler, which jdk.OldObjectSample needs too, can crash this JDK under a "
                    "debugger"
                  : NULL;
    pthread_mutex_lock(&throttle.lock);
    throttle.owed_bytes = throttle.excess_samples = 0;
    pthread_mutex_unlock(&throttle.lock);
    if (!jfrc_source_watch(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, JFRC_CALLBACK(SampledObjectAlloc), on_sample,
                           &needed, on))
        return "another agent has the VM's allocation sampler, which jdk.OldObjectSample needs too";
    if (on)
        (*jvmti)->SetHeapSamplingInterval(jvmti, INTERVAL_BYTES);
    else /* only one agent at a time can have it */
        (*jvmti)->RelinquishCapabilities(jvmti, &needed);
    return NULL;
}

const struct jfrc_source jfrc_allocation_source = {
    JFRC_TYPES(&sample_type, &in_tlab_type, &outside_tlab_type, &jfrc_old_object_type), turn, NULL};
