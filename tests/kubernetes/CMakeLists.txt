# Debian's Python, which has Debian's PyYAML.
add_test(NAME kubernetes COMMAND /usr/bin/python3 -B -m unittest test_example WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(environment JFRC=$<TARGET_FILE:jfrc> LIBRARY=$<TARGET_LINKER_FILE:jfrcore> JAVA=${JFRC_TARGET_JDK}/bin/java
    CLASSES=${PROJECT_BINARY_DIR}/tests/java/classes)
set_tests_properties(kubernetes PROPERTIES TIMEOUT ${test_timeout} ENVIRONMENT "${environment}")
