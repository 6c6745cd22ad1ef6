/* Classes of our own that are in the library, each built for JDK 8 and for the later ones. */
#ifndef JFRC_JNI_JDK_EMBEDDED_H
#define JFRC_JNI_JDK_EMBEDDED_H

#include <jni.h>

#include "jni/jdk/jdk.h"

#define JFRC_EMBED_FILE(symbol, path)                                                                  \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n" #symbol "_end:\n.popsection"); \
    extern __attribute__((visibility("hidden"))) const jbyte symbol[],                                 \
        symbol##_end[] /* NOLINT(bugprone-macro-parentheses) */

/* Makes the function define_NAME(), which defines the class in the boot loader. It may leave an exception
 * pending. */
#define JFRC_EMBED_CLASS(name)                                                              \
    JFRC_EMBED_FILE(jfrc_##name##_8, JFRC_CLASSES_8 "/" #name ".class");                    \
    JFRC_EMBED_FILE(jfrc_##name##_11, JFRC_CLASSES_11 "/" #name ".class");                  \
    static jclass define_##name(const struct jfrc_jdk *jdk, JNIEnv *env)                    \
    {                                                                                       \
        const jbyte *start = jdk->lacks_modules ? jfrc_##name##_8 : jfrc_##name##_11;       \
        const jbyte *end = jdk->lacks_modules ? jfrc_##name##_8_end : jfrc_##name##_11_end; \
        return (*env)->DefineClass(env, NULL, NULL, start, (jsize)(end - start));           \
    }

#endif
