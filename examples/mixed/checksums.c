/*
 * The JNI library of Checksums.java. With jfrcore installed:
 *
 *     cc -shared -fPIC -I"$JAVA_HOME/include" -I"$JAVA_HOME/include/linux" checksums.c \
 *         $(pkg-config --cflags --libs jfrcore) -o libchecksums.so
 *     java -agentlib:jfrcore=start,filename=mixed.jfr -Djava.library.path=. Checksums.java
 *     jfr print --events Job,Checksum mixed.jfr
 */
#include <jfrcore.h>
#include <jni.h>

JFRC_EVENT(checksum, "example.Checksum", "Checksum", "Example", "Computed in C", (bytes, size, "Size"))

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved)
{
    (void)vm;
    (void)reserved;
    jfrc_event_set_stack_trace(checksum_type(), true); /* a default, which a recording's settings override */
    return JNI_VERSION_1_8;
}

JNIEXPORT jint JNICALL Java_Checksums_checksum(JNIEnv *env, jclass class, jbyteArray array)
{
    (void)class;
    uint64_t start = checksum_begin();
    jsize size = (*env)->GetArrayLength(env, array);
    jbyte *data = (*env)->GetByteArrayElements(env, array, NULL);
    uint32_t sum = 0;
    for (jsize i = 0; data && i < size; i++)
        sum = sum * 31 + (uint8_t)data[i];
    if (data)
        (*env)->ReleaseByteArrayElements(env, array, data, JNI_ABORT);
    checksum_end(start, (uint64_t)size);
    return (jint)sum;
}
