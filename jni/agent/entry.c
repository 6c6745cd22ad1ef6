/*
 * Compiled once for each library. Linked into a launcher, the entry points carry the library's name, as
 * the JNI and JVMTI specifications have it; that also keeps them apart from the application's own.
 */
#include "jni/agent/agent.h"
#include "os/macros.h"

#ifdef JFRC_STATIC
#define ENTRY(name) name##_jfrcore
#else
#define ENTRY(name) name
#endif

JNIEXPORT jint JNICALL ENTRY(Agent_OnLoad)(JavaVM *vm, char *options, void *reserved);
JNIEXPORT jint JNICALL ENTRY(Agent_OnAttach)(JavaVM *vm, char *options, void *reserved);
#ifdef JFRC_STATIC /* jni.h declares the plain one */
JNIEXPORT jint JNICALL ENTRY(JNI_OnLoad)(JavaVM *vm, void *reserved);
#endif

jint JNICALL ENTRY(Agent_OnLoad)(JavaVM *vm, char *options, void *reserved JFRC_UNUSED)
{
    return jfrc_agent_on_load(vm, options);
}

jint JNICALL ENTRY(Agent_OnAttach)(JavaVM *vm, char *options, void *reserved JFRC_UNUSED)
{
    return jfrc_agent_on_attach(vm, options);
}

jint JNICALL ENTRY(JNI_OnLoad)(JavaVM *vm, void *reserved JFRC_UNUSED)
{
    return jfrc_agent_on_load_library(vm);
}
