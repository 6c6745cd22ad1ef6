/* Where jfrcore stands aside, the recording that its options ask for goes to the JVM's own recorder. */
#ifndef JFRC_AGENT_HANDOVER_H
#define JFRC_AGENT_HANDOVER_H

#include "jni/jdk/jvm.h"

/* For a VM that jfrc_jvm_of() has refused: as much of it as commands need. NULL if it has no JVMTI. */
const struct jfrc_jvm *jfrc_handover_jvm(JavaVM *vm);

/* Can the JVM's own recorder take commands? This loads the front end. */
bool jfrc_handover_is_possible(const struct jfrc_jvm *jvm, JNIEnv *env);

/* Passes on the options that are waiting. True if they asked for a recording, and all is done. */
bool jfrc_handover_run(const struct jfrc_jvm *jvm, JNIEnv *env);

/* Has that done once a VM that is starting can run Java. */
void jfrc_handover_run_later(const struct jfrc_jvm *jvm);

#endif
