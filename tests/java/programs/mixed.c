/* The native half of MixedTest.java and ClockTest.java. */
#include <jni.h>
#include <pthread.h>
#include <unistd.h>

#include "jfrcore.h"

/* clang-format off */
JFRC_EVENT(step, "c.Step", "C Step", "Test/Native", "From C", (int32, number, "Number"), (string, text, NULL),
           (bytes, size, NULL), (fraction, share, NULL), (boolean, flag, NULL), (float, ratio, NULL))
/* clang-format on */

__attribute__((noinline)) static void inner_step(jint number, jint sleep_ms)
{
    uint64_t start = step_begin();
    if (sleep_ms > 0)
        usleep((useconds_t)sleep_ms * 1000);
    step_end(start, number, "\xf0\x9f\x9a\x80", 1024, 0.5, true, 1.5F);
}

JNIEXPORT jint JNICALL Java_MixedTest_step(JNIEnv *env, jclass class, jint number, jint sleep_ms)
{
    (void)env, (void)class;
    inner_step(number, sleep_ms);
    return number;
}

JNIEXPORT void JNICALL Java_MixedTest_stepWhileThrowing(JNIEnv *env, jclass class)
{
    (void)class;
    (*env)->ThrowNew(env, (*env)->FindClass(env, "java/lang/ArithmeticException"), "kept");
    inner_step(0, 0);
}

static void *run_foreign(void *unused)
{
    (void)unused;
    pthread_setname_np(pthread_self(), "foreign");
    struct jfrc_event_type *late;
    if (jfrc_event_declare(
            &(struct jfrc_event_def){.struct_size = sizeof(struct jfrc_event_def), .name = "c.Late"},
            &late) == JFRC_OK)
        jfrc_event_commit(late, 0, NULL, 0);
    inner_step(0, 0);
    return NULL;
}

JNIEXPORT void JNICALL Java_MixedTest_stepOnForeignThread(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    pthread_t thread;
    pthread_create(&thread, NULL, run_foreign, NULL);
    pthread_join(thread, NULL);
}

JNIEXPORT jboolean JNICALL Java_MixedTest_isEnabled(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    return step_enabled();
}

JNIEXPORT jlong JNICALL Java_ClockTest_ticks(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    return (jlong)jfrc_ticks();
}

JNIEXPORT void JNICALL Java_ClockTest_stepSince(JNIEnv *env, jclass class, jlong ticks, jint number)
{
    (void)env, (void)class;
    if (ticks)
        step_end((uint64_t)ticks, number, "", 0, 0, false, 0);
    else
        step_commit(number, "", 0, 0, false, 0);
}
