#include "jni/events/threads/lives.h"

#include <stdlib.h>

#include "jni/events/source/pending.h"
#include "jni/events/source/source.h"
#include "jni/hotspot/method_wrapper.h"
#include "jni/java/java.h"
#include "jni/jdk/threads.h"
#include "jni/objects/thread_notes.h"
#include "jni/objects/threads.h"
#include "jni/stacks/raw_stack.h"
#include "os/clock.h"
#include "os/hash_table.h"
#include "os/lock.h"

enum {
    MAX_BIRTHS = 2048,
};

static struct jfrc_vm_type start_type = {.name = "jdk.ThreadStart"}, end_type = {.name = "jdk.ThreadEnd"};

/* An event with the starter and its stack, which waits for the started thread to add itself. */
struct birth {
    uint64_t java_id;
    struct jfrc_pending *event;
    UT_hash_handle hh;
};

static pthread_mutex_t births_lock = PTHREAD_MUTEX_INITIALIZER;
static struct birth *births;

/* NULL if there is none. */
static struct jfrc_pending *take_birth(uint64_t java_id)
{
    struct birth *birth;
    jfrc_lock(&births_lock);
    HASH_FIND(hh, births, &java_id, sizeof java_id, birth);
    if (birth)
        HASH_DEL(births, birth);
    jfrc_unlock(&births_lock);
    struct jfrc_pending *event = birth ? birth->event : NULL;
    free(birth);
    return event;
}

/* The VM does not tell of every start: not of a virtual thread that has an OS thread to itself. */
static void forget_oldest_births(JNIEnv *env, size_t kept_count)
{
    for (;;) {
        jfrc_lock(&births_lock);
        uint64_t oldest = HASH_COUNT(births) > kept_count ? births->java_id : 0;
        jfrc_unlock(&births_lock);
        struct jfrc_pending *event = oldest ? take_birth(oldest) : NULL;
        if (!event)
            return;
        jfrc_pending_destroy(env, event);
    }
}

static void announce_birth(JNIEnv *env, uint64_t java_id)
{
    jfrc_ref parent = jfrc_vm_type_is_on(&start_type) ? jfrc_pending_caller(env) : 0;
    struct birth *birth = parent ? calloc(1, sizeof *birth) : NULL;
    struct jfrc_pending *event = birth ? jfrc_pending_create(&start_type, 0) : NULL;
    if (event) {
        JFRC_PENDING_ADD(event, JFRC_REF("parentThread", parent));
        if (jfrc_vm_type_settings(&start_type)->has_stack_trace)
            event->stack = jfrc_raw_stack_take(jfrc_jvm_if_ready(), env);
        *birth = (struct birth){.java_id = java_id, .event = event};
        jfrc_lock(&births_lock);
        HASH_ADD(hh, births, java_id, sizeof java_id, birth);
        bool was_added = JFRC_HASH_ADDED(birth->hh);
        jfrc_unlock(&births_lock);
        if (was_added)
            return;
        jfrc_pending_destroy(env, event);
    }
    free(birth);
}

typedef void JNICALL plain_native(JNIEnv *env, jobject receiver);
static plain_native start_thread;

static struct jfrc_method_wrapper start_wrapper = {"java/lang/Thread", "start0", "()V",
                                                   .function = start_thread};

static void JNICALL start_thread(JNIEnv *env, jobject thread)
{
    uint64_t java_id = jfrc_thread_java_id(env, thread);
    forget_oldest_births(env, MAX_BIRTHS);
    announce_birth(env, java_id);
    ((plain_native *)start_wrapper.original)(env, thread);
    struct jfrc_pending *stillborn = (*env)->ExceptionCheck(env) ? take_birth(java_id) : NULL;
    if (stillborn)
        jfrc_pending_destroy(env, stillborn);
}

void jfrc_lives_on_thread_start(JNIEnv *env, jthread thread)
{
    struct jfrc_pending *event = take_birth(jfrc_thread_java_id(env, thread));
    /* For its end too, by when it may have left its group. */
    bool is_on = jfrc_vm_type_is_on(&start_type);
    jfrc_ref self = is_on || jfrc_vm_type_is_on(&end_type) ? jfrc_pending_caller(env) : 0;
    if (is_on && self && !event) /* it has attached, or the VM has started it */
        event = jfrc_pending_create(&start_type, 0);
    if (is_on && self && event) {
        event->start_ticks = jfrc_clock_ticks();
        JFRC_PENDING_ADD(event, JFRC_REF("eventThread", self), JFRC_REF("thread", self));
        jfrc_pending_submit(event);
    } else if (event) {
        jfrc_pending_destroy(env, event);
    }
}

void jfrc_lives_on_thread_end(JNIEnv *env)
{
    jfrc_ref self = jfrc_vm_type_is_on(&end_type) ? jfrc_pending_caller(env) : 0;
    struct jfrc_pending *event = self ? jfrc_pending_create(&end_type, jfrc_clock_ticks()) : NULL;
    if (event) {
        JFRC_PENDING_ADD(event, JFRC_REF("eventThread", self), JFRC_REF("thread", self));
        jfrc_pending_submit(event);
    }
}

/* While they still have their groups. */
static void describe_running_threads(JNIEnv *env)
{
    const struct jfrc_jvm *jvm = jfrc_jvm_if_ready();
    jthread *all = NULL;
    jint count = 0;
    (*jvm->jvmti)->GetAllThreads(jvm->jvmti, &count, &all);
    jfrc_java_count_references(env, count);
    for (jint i = 0; i < count; i++) {
        if (jfrc_thread_os_id(jvm, all[i])) /* else the sampler may yet find that out */
            jfrc_thread_ref(jvm, env, all[i]);
    }
    jfrc_jvmti_free(jvm->jvmti, all);
}

/* Without the wrapper there are still events, with no parent. */
static const char *turn_threads(JNIEnv *env, bool on)
{
    jfrc_method_wrapper_turn(env, &start_wrapper, on);
    if (on)
        describe_running_threads(env);
    else
        forget_oldest_births(env, 0);
    return NULL;
}

const struct jfrc_source jfrc_thread_source = {JFRC_TYPES(&start_type, &end_type), turn_threads, NULL};
