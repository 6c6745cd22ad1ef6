/* The native half of Attachers.java. */
#include <jni.h>
#include <pthread.h>
#include <stdbool.h>

static JavaVM *vm;
static _Atomic bool must_stop;
static _Atomic jlong count;
static pthread_t threads[2];

static void *come_and_go(void *unused)
{
    for (void *env; !must_stop && (*vm)->AttachCurrentThreadAsDaemon(vm, &env, NULL) == JNI_OK; count++)
        (*vm)->DetachCurrentThread(vm);
    return unused;
}

JNIEXPORT void JNICALL Java_Attachers_start(JNIEnv *env, jclass class)
{
    (void)class;
    (*env)->GetJavaVM(env, &vm);
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_create(&threads[i], NULL, come_and_go, NULL);
}

JNIEXPORT jlong JNICALL Java_Attachers_stop(JNIEnv *env, jclass class)
{
    (void)env, (void)class;
    must_stop = true;
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
    return count;
}
