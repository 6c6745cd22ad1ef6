/* The native half of Mixed.java. */
#include <signal.h>

#include "events.h"
#include "jfr_jni.h"

JNIEXPORT void JNICALL Java_Mixed_prepare(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    prepare_events();
}

JNIEXPORT void JNICALL Java_Mixed_commitTenInC(JNIEnv *env, jclass class, jint first)
{
    REQUIRE(jfr_is_recording(env, class));
    commit_ten(first);
}

JNIEXPORT void JNICALL Java_Mixed_die(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    raise(SIGKILL);
}
