/* The native method of Mixed.java. */
#include <jni.h>

#include "work.h"

KEPT static void deep_in_c(int64_t us)
{
    spin(us);
}

JNIEXPORT void JNICALL Java_Mixed_inNative(JNIEnv *env, jclass class, jlong us)
{
    (void)env;
    (void)class;
    deep_in_c(us);
    __asm__ volatile(""); /* no tail call */
}
