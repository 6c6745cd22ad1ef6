/*
 * A monitor's state is its object's tag. It is awaited while a thread is blocked on it and no owner has yet
 * fired contended-exit for the hand-over. So that probe fires once before each contended-entered: by the
 * owner if it unlocks in instrumented code or waits, and else by the thread that has got the monitor.
 */
#define SDT_USE_VARIADIC
#include "jni/probes/monitors.h"

#include <stdatomic.h>
#include <sys/sdt.h>

#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/objects/tag_change.h"
#include "jni/probes/hooks.h"
#include "os/macros.h"

enum {
    MAX_BLOCKED = (1 << 22) - 1
};

#define MAX_ID ((UINT64_C(1) << 41) - 1)

union state {
    jlong tag;
    struct {
        uint64_t is_handed_over : 1;
        uint64_t blocked_count : 22;
        uint64_t id : 41;
    };
};

enum change {
    NOTHING,
    BLOCKED,
    UNLOCKING,
    ENTERED,
};

static _Atomic uint64_t last_id;
static _Atomic uint64_t last_stale_id; /* tags up to this are from before the probes were last switched */
static _Atomic jint awaited_count;

static bool is_awaited(union state state)
{
    return state.blocked_count > 0 && !state.is_handed_over;
}

static union state changed(union state state, enum change change)
{
    if (change == UNLOCKING)
        state.is_handed_over |= state.blocked_count > 0;
    else if (!state.id)
        state.id = ++last_id & MAX_ID;
    if (change == BLOCKED && state.blocked_count < MAX_BLOCKED)
        state.blocked_count++;
    if (change == ENTERED) {
        state.is_handed_over = false;
        if (state.blocked_count > 0) /* else it blocked before the probes came on */
            state.blocked_count--;
    }
    return state;
}

/* Repeats until the count holds still, since another thread may have written an older one over ours. */
static void show_awaited_count(JNIEnv *env)
{
    jint count;
    do
        jfrc_hooks_set_awaited_monitors(env, count = awaited_count);
    while (count != awaited_count);
}

struct step {
    enum change change;
    union state before, after;
};

static jlong take_step(jlong tag, void *context)
{
    struct step *step = context;
    step->before.tag = tag;
    if (step->before.id <= last_stale_id)
        step->before.tag = 0;
    step->after = changed(step->before, step->change);
    awaited_count += is_awaited(step->after) - is_awaited(step->before);
    return step->after.tag;
}

/* Returns the state as it was, but with any new id. */
static union state update(JNIEnv *env, jobject object, enum change change)
{
    struct step step = {.change = change};
    jfrc_tag_change(jfrc_probes_jvmti, env, object, take_step, &step);
    if (is_awaited(step.after) != is_awaited(step.before))
        show_awaited_count(env);
    step.before.id = step.after.id;
    return step.before;
}

/* STAP_PROBEV, since wait has one argument more. */
#define FIRE(probe, env, thread, object, monitor, ...)                                               \
    do {                                                                                             \
        int64_t thread_id = (int64_t)jfrc_thread_java_id(env, thread);                               \
        uint64_t monitor_id = (monitor).id;                                                          \
        struct jfrc_class_name class = jfrc_class_name_of_object(env, object);                       \
        STAP_PROBEV(jfrcore, probe, thread_id, monitor_id, class.text, class.length, ##__VA_ARGS__); \
        jfrc_jvmti_free(jfrc_probes_jvmti, class.signature);                                         \
    } while (0)

/* Not inlined, so that the probe has one place. */
__attribute__((noinline)) static void fire_exit(JNIEnv *env, jthread owner, jobject object,
                                                union state monitor)
{
    FIRE(monitor__contended__exit, env, owner, object, monitor);
}

static void JNICALL on_unlock(JNIEnv *env, jclass unused JFRC_UNUSED, jthread thread, jobject object)
{
    union state monitor = update(env, object, UNLOCKING);
    if (is_awaited(monitor))
        fire_exit(env, thread, object, monitor);
}

static void JNICALL on_notify(JNIEnv *env, jclass unused JFRC_UNUSED, jthread thread, jobject object,
                              jboolean is_inflated, jboolean all)
{
    union state monitor = is_inflated ? update(env, object, NOTHING) : (union state){0};
    if (all)
        FIRE(monitor__notifyAll, env, thread, object, monitor);
    else
        FIRE(monitor__notify, env, thread, object, monitor);
}

const struct jfrc_monitor_natives jfrc_monitor_natives = {on_notify, on_unlock};

static void JNICALL on_enter(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread, jobject object)
{
    FIRE(monitor__contended__enter, env, thread, object, update(env, object, BLOCKED));
}

static void JNICALL on_entered(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread, jobject object)
{
    union state monitor = update(env, object, ENTERED);
    if (!monitor.is_handed_over)
        fire_exit(env, NULL, object, monitor);
    FIRE(monitor__contended__entered, env, thread, object, monitor);
}

static void JNICALL on_wait(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread, jobject object,
                            jlong timeout_ms)
{
    FIRE(monitor__wait, env, thread, object, update(env, object, NOTHING), timeout_ms);
    on_unlock(env, NULL, thread, object);
}

static void JNICALL on_waited(jvmtiEnv *jvmti JFRC_UNUSED, JNIEnv *env, jthread thread, jobject object,
                              jboolean timed_out JFRC_UNUSED)
{
    FIRE(monitor__waited, env, thread, object, update(env, object, NOTHING));
}

void jfrc_monitors_add_callbacks(jvmtiEventCallbacks *callbacks)
{
    callbacks->MonitorContendedEnter = on_enter;
    callbacks->MonitorContendedEntered = on_entered;
    callbacks->MonitorWait = on_wait;
    callbacks->MonitorWaited = on_waited;
}

static void forget_states(JNIEnv *env)
{
    last_stale_id = last_id;
    awaited_count = 0;
    show_awaited_count(env);
}

bool jfrc_monitors_switch(JNIEnv *env, bool on)
{
    /* Each end before its beginning, so that no thread is counted as blocked for good. */
    static const jvmtiEvent events[] = {JVMTI_EVENT_MONITOR_CONTENDED_ENTERED,
                                        JVMTI_EVENT_MONITOR_CONTENDED_ENTER, JVMTI_EVENT_MONITOR_WAITED,
                                        JVMTI_EVENT_MONITOR_WAIT};
    jvmtiEnv *jvmti = jfrc_probes_jvmti;
    const jvmtiCapabilities needed = {.can_generate_monitor_events = 1, .can_tag_objects = 1};
    bool is_done = (*jvmti)->AddCapabilities(jvmti, &needed) == JVMTI_ERROR_NONE;
    if (on)
        forget_states(env);
    for (size_t i = 0; i < JFRC_COUNT(events) && is_done; i++)
        is_done = (*jvmti)->SetEventNotificationMode(jvmti, on ? JVMTI_ENABLE : JVMTI_DISABLE, events[i],
                                                     NULL) == JVMTI_ERROR_NONE;
    if (!on)
        forget_states(env);
    return is_done;
}
