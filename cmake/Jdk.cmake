# Sets JFRC_JDK to the JDK that builds the helpers and supplies jni.h. The result runs on other JDKs too.
if(NOT JFRC_JDK)
    # Debian's JDK 17 first: scripts/build installs it, and the JNI harness is written for it.
    file(GLOB debian_17 /usr/lib/jvm/java-17-openjdk-*/bin)
    find_program(JFRC_JAVAC javac HINTS ${debian_17} $ENV{JAVA_HOME}/bin REQUIRED)
    file(REAL_PATH ${JFRC_JAVAC} javac)
    cmake_path(GET javac PARENT_PATH bin)
    cmake_path(GET bin PARENT_PATH home)
    set(JFRC_JDK ${home} CACHE PATH "The JDK to build with, 11 or later")
endif()
# The one that test programs link. A toolchain file may name another.
if(NOT JFRC_TARGET_JDK)
    set(JFRC_TARGET_JDK ${JFRC_JDK})
endif()
