/*
 * A monitor's state is its object's tag. It is awaited while a thread is blocked on it and no owner has yet
 * fired contended-exit for the hand-over. So that probe fires once before each contended-entered: by the
 * owner if it unlocks in instrumented code or waits, and else by the thread that has got the monitor.
 */
#define SDT_USE_VARIADIC
#include "jni/probes/monitors.h"

#include <pthread.h>
#include <sys/sdt.h>

#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/probes/hooks.h"
#include "os/macros.h"

enum {
    MAX_BLOCKED = (1 << 22) - 1
};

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

/* Guards the tags and these. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static union state last;
static uint64_t last_stale_id; /* tags up to this are from before the probes were last switched */
static jint awaited_count;

static bool is_awaited(union state state)
{
    return state.blocked_count > 0 && !state.is_handed_over;
}

static union state changed(union state state, enum change change)
{
    if (change == UNLOCKING)
        state.is_handed_over |= state.blocked_count > 0;
    else if (!state.id)
        state.id = ++last.id;
    if (change == BLOCKED && state.blocked_count < MAX_BLOCKED)
        state.blocked_count++;
    if (change == ENTERED) {
        state.is_handed_over = false;
        if (state.blocked_count > 0) /* else it blocked before the probes came on */
            state.blocked_count--;
    }
    return state;
}

/* Returns the state as it was, but with any new id. */
static union state update(JNIEnv *env, jobject object, enum change change)
{
    jvmtiEnv *jvmti = jfrc_probes_jvmti;
    union state before = {0};
    pthread_mutex_lock(&lock);
    (*jvmti)->GetTag(jvmti, object, &before.tag);
    if (before.id <= last_stale_id)
        before.tag = 0;
    union state after = changed(before, change);
    if (after.tag != before.tag && (*jvmti)->SetTag(jvmti, object, after.tag) == JVMTI_ERROR_NONE &&
        is_awaited(after) != is_awaited(before))
        jfrc_hooks_set_awaited_monitors(env, awaited_count += is_awaited(after) ? 1 : -1);
    pthread_mutex_unlock(&lock);
    before.id = after.id;
    return before;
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
    pthread_mutex_lock(&lock);
    last_stale_id = last.id;
    jfrc_hooks_set_awaited_monitors(env, awaited_count = 0);
    pthread_mutex_unlock(&lock);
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
