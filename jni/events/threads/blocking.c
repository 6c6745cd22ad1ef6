/* Threads that wait: for a monitor, in wait(), parked, or asleep. */
#include <stdlib.h>
#include <string.h>

#include "jni/events/source/pending.h"
#include "jni/events/source/source.h"
#include "jni/hotspot/method_wrapper.h"
#include "jni/hotspot/threads.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/objects/classes.h"
#include "jni/stacks/raw_stack.h"
#include "os/clock.h"

static struct jfrc_vm_type enter_type = {.name = "jdk.JavaMonitorEnter"},
                           wait_type = {.name = "jdk.JavaMonitorWait"},
                           park_type = {.name = "jdk.ThreadPark"}, sleep_type = {.name = "jdk.ThreadSleep"};

static bool is_long_enough(struct jfrc_vm_type *type, uint64_t start_ticks, uint64_t end_ticks)
{
    return (int64_t)(end_ticks - start_ticks) >= jfrc_vm_type_settings(type)->threshold_ticks;
}

static struct jfrc_pending *wait_of_caller(JNIEnv *env, struct jfrc_vm_type *type, uint64_t start_ticks,
                                           uint64_t end_ticks)
{
    struct jfrc_pending *event = jfrc_pending_of_caller(env, type, start_ticks);
    if (event)
        JFRC_PENDING_ADD(event, JFRC_NUMBER("duration", end_ticks - start_ticks));
    return event;
}

/* What JVMTI tells at the start of a wait for a monitor, and not at its end. */
struct monitor_wait {
    uint64_t start_ticks;
    uintptr_t address; /* of the VM's monitor, or 0 */
    jlong timeout_ms;
    struct jfrc_raw_stack
        *stack; /* of a virtual thread in wait(), which may have no frames when it is woken */
};

static _Thread_local struct monitor_wait platform_wait;
static _Atomic uint64_t entering_since_ticks, waiting_since_ticks; /* earlier starts are left over */

/* A virtual thread may go on on another carrier, so its start is kept with itself. */
static struct monitor_wait take_start(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    struct monitor_wait wait = {0};
    void *kept = NULL;
    if (!jfrc_thread_is_virtual(jfrc_jvm_if_ready(), env, thread)) {
        wait = platform_wait;
        platform_wait.start_ticks = 0;
    } else if ((*jvmti)->GetThreadLocalStorage(jvmti, NULL, &kept) == JVMTI_ERROR_NONE && kept) {
        memcpy(&wait, kept, sizeof wait);
        (*jvmti)->SetThreadLocalStorage(jvmti, NULL, NULL);
        free(kept);
    }
    return wait;
}

static void note_start(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, struct monitor_wait wait,
                       bool needs_stack)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    if (!jfrc_thread_is_virtual(jvm, env, thread)) {
        platform_wait = wait;
        return;
    }
    free(take_start(jvmti, env, thread).stack); /* of a wait whose end was not told */
    struct monitor_wait *kept = malloc(sizeof wait);
    if (!kept || (*jvmti)->SetThreadLocalStorage(jvmti, NULL, kept) != JVMTI_ERROR_NONE) {
        free(kept);
        return;
    }
    *kept = wait;
    kept->stack = needs_stack ? jfrc_raw_stack_take(jvm, env) : NULL;
}

static void JNICALL on_entering(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jobject object JFRC_UNUSED)
{
    struct monitor_wait wait = {jfrc_clock_ticks(), .address = jfrc_hotspot_entered_monitor(env)};
    note_start(jvmti, env, thread, wait, false);
}

static void JNICALL on_entered(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jobject object)
{
    uint64_t now = jfrc_clock_ticks();
    struct monitor_wait wait = take_start(jvmti, env, thread);
    free(wait.stack);
    if (wait.start_ticks < entering_since_ticks || !is_long_enough(&enter_type, wait.start_ticks, now))
        return;
    struct jfrc_pending *event = wait_of_caller(env, &enter_type, wait.start_ticks, now);
    if (!event)
        return;
    JFRC_PENDING_ADD(event, JFRC_NUMBER("address", wait.address));
    jfrc_pending_set_class(env, event, "monitorClass", (*env)->GetObjectClass(env, object));
    jfrc_pending_submit(event);
}

static void JNICALL on_waiting(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jobject object JFRC_UNUSED,
                               jlong timeout_ms)
{
    note_start(jvmti, env, thread, (struct monitor_wait){jfrc_clock_ticks(), .timeout_ms = timeout_ms},
               jfrc_vm_type_settings(&wait_type)->has_stack_trace);
}

/* The front end's own threads wait on these once a second. */
static bool is_hidden_monitor(jclass class)
{
    char *name = jfrc_class_name(jfrc_jvm_if_ready(), class);
    const char *const *hidden = jfrc_hidden_monitor_classes;
    while (name && *hidden && strcmp(name, *hidden) != 0)
        hidden++;
    jfrc_jvmti_free(jfrc_source_jvmti, name);
    return name && *hidden;
}

static void JNICALL on_waited(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jobject object,
                              jboolean timed_out)
{
    uint64_t now = jfrc_clock_ticks();
    struct monitor_wait wait = take_start(jvmti, env, thread);
    bool is_wanted =
        wait.start_ticks >= waiting_since_ticks && is_long_enough(&wait_type, wait.start_ticks, now);
    jclass class = is_wanted ? (*env)->GetObjectClass(env, object) : NULL;
    struct jfrc_pending *event =
        class && !is_hidden_monitor(class) ? wait_of_caller(env, &wait_type, wait.start_ticks, now) : NULL;
    if (!event || event->stack)
        free(wait.stack);
    else
        event->stack = wait.stack;
    if (!event)
        return;
    JFRC_PENDING_ADD(event, JFRC_NUMBER("timeout", wait.timeout_ms), JFRC_NUMBER("timedOut", timed_out),
                     JFRC_NUMBER("address", jfrc_hotspot_awaited_monitor(env)));
    jfrc_pending_set_class(env, event, "monitorClass", class);
    jfrc_pending_submit(event);
}

static const jvmtiCapabilities monitor_events = {.can_generate_monitor_events = 1};
static const char no_monitor_events[] = "this VM's JVMTI has no monitor events";

static const char *turn_enter(JNIEnv *env JFRC_UNUSED, bool on)
{
    entering_since_ticks = jfrc_clock_ticks();
    bool done = jfrc_source_watch(JVMTI_EVENT_MONITOR_CONTENDED_ENTERED,
                                  JFRC_CALLBACK(MonitorContendedEntered), on_entered, &monitor_events, on) &&
                jfrc_source_watch(JVMTI_EVENT_MONITOR_CONTENDED_ENTER, JFRC_CALLBACK(MonitorContendedEnter),
                                  on_entering, NULL, on);
    return done ? NULL : no_monitor_events;
}

static const char *turn_wait(JNIEnv *env JFRC_UNUSED, bool on)
{
    waiting_since_ticks = jfrc_clock_ticks();
    bool done = jfrc_source_watch(JVMTI_EVENT_MONITOR_WAITED, JFRC_CALLBACK(MonitorWaited), on_waited,
                                  &monitor_events, on) &&
                jfrc_source_watch(JVMTI_EVENT_MONITOR_WAIT, JFRC_CALLBACK(MonitorWait), on_waiting, NULL, on);
    return done ? NULL : no_monitor_events;
}

typedef void JNICALL park_function(JNIEnv *env, jobject unsafe, jboolean is_absolute, jlong time);
typedef void JNICALL sleep_function(JNIEnv *env, jclass class, jlong ms);
static park_function park;
static sleep_function sleep_for;

static struct jfrc_method_wrapper park_wrapper = {"jdk/internal/misc/Unsafe", "park", "(ZJ)V",
                                                  .function = park},
                                  sleep_wrapper = {"java/lang/Thread", "sleep", "(J)V", true,
                                                   .function = sleep_for};
static _Atomic jfieldID blocker_field;

static void note_park(JNIEnv *env, struct jfrc_pending *event, bool is_absolute, jlong time)
{
    jthread thread = jfrc_thread_current(jfrc_jvm_if_ready());
    jobject blocker = thread && blocker_field ? (*env)->GetObjectField(env, thread, blocker_field) : NULL;
    JFRC_PENDING_ADD(event, JFRC_NUMBER("timeout", is_absolute || time == 0 ? JFRC_UNKNOWN : time),
                     JFRC_NUMBER("until", is_absolute ? time : JFRC_UNKNOWN),
                     JFRC_NUMBER("address", jfrc_hotspot_object_address(blocker)));
    jfrc_pending_set_class(env, event, "parkedClass", blocker ? (*env)->GetObjectClass(env, blocker) : NULL);
    jfrc_pending_submit(event);
}

static void JNICALL park(JNIEnv *env, jobject unsafe, jboolean is_absolute, jlong time)
{
    uint64_t start_ticks = jfrc_clock_ticks();
    ((park_function *)park_wrapper.original)(env, unsafe, is_absolute, time);
    uint64_t now = jfrc_clock_ticks();
    if (!is_long_enough(&park_type, start_ticks, now))
        return;
    jthrowable exception = jfrc_java_set_exception_aside(env);
    struct jfrc_pending *event = wait_of_caller(env, &park_type, start_ticks, now);
    if (event)
        note_park(env, event, is_absolute, time);
    jfrc_java_put_exception_back(env, exception);
}

static void JNICALL sleep_for(JNIEnv *env, jclass class, jlong ms)
{
    uint64_t start_ticks = jfrc_clock_ticks();
    ((sleep_function *)sleep_wrapper.original)(env, class, ms);
    uint64_t now = jfrc_clock_ticks();
    if (ms < 0 || !is_long_enough(&sleep_type, start_ticks, now))
        return;
    jthrowable exception = jfrc_java_set_exception_aside(env);
    struct jfrc_pending *event = wait_of_caller(env, &sleep_type, start_ticks, now);
    if (event) {
        JFRC_PENDING_ADD(event, JFRC_NUMBER("time", ms));
        jfrc_pending_submit(event);
    }
    jfrc_java_put_exception_back(env, exception);
}

static const char *turn_park(JNIEnv *env, bool on)
{
    jclass thread_class = (*env)->FindClass(env, "java/lang/Thread");
    if (!jfrc_java_failed(env))
        blocker_field = jfrc_java_field(env, thread_class, "parkBlocker", "Ljava/lang/Object;");
    if (jfrc_jvm_if_ready()->jdk->lacks_modules)
        park_wrapper.class_name = "sun/misc/Unsafe";
    return jfrc_method_wrapper_turn(env, &park_wrapper, on);
}

/* From JDK 21 the type is a Java event, and this is never called. */
static const char *turn_sleep(JNIEnv *env, bool on)
{
    return jfrc_method_wrapper_turn(env, &sleep_wrapper, on);
}

const struct jfrc_source jfrc_monitor_enter_source = {JFRC_TYPES(&enter_type), turn_enter, NULL};
const struct jfrc_source jfrc_monitor_wait_source = {JFRC_TYPES(&wait_type), turn_wait, NULL};
const struct jfrc_source jfrc_park_source = {JFRC_TYPES(&park_type), turn_park, &park_wrapper};
const struct jfrc_source jfrc_sleep_source = {JFRC_TYPES(&sleep_type), turn_sleep, &sleep_wrapper};
