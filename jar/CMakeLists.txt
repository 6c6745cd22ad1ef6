# The jar with this build's library alone, for the tests. scripts/release makes the one to give away.
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/jfrcore.jar DEPENDS jfrcore Jfrcore.java pack pom.xml VERBATIM
    COMMAND ${CMAKE_STRIP} --strip-debug -o libjfrcore.so $<TARGET_FILE:jfrcore>
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pack ${JFRC_JDK} ${PROJECT_VERSION} ${PROJECT_BINARY_DIR}/jfrcore.jar ""
            ${CMAKE_SYSTEM_PROCESSOR}=libjfrcore.so)
add_custom_target(jar ALL DEPENDS ${PROJECT_BINARY_DIR}/jfrcore.jar)
