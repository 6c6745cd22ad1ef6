# Only in a release: what glibc 2.17 or musl lacks, and the programs in bin/.
add_library(jfrc_portable OBJECT backtrace.c fortified.c fts.c libc.c)
target_include_directories(jfrc_portable PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(jfrc_portable PRIVATE jfrc_warnings)
target_link_libraries(jfrcore PRIVATE jfrc_portable)
target_link_libraries(jfrc PRIVATE jfrc_portable)
target_sources(jfrc PRIVATE letters.c no_ciphers.c)
target_link_options(jfrc PRIVATE -pie LINKER:-Map=${PROJECT_BINARY_DIR}/jfrc.map)

set(musl_include ${JFRC_DEBIAN}/usr/include/${CMAKE_SYSTEM_PROCESSOR}-linux-musl)
set(musl ${JFRC_DEBIAN}/usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-musl)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/launcher DEPENDS launcher.c
    COMMAND ${CMAKE_C_COMPILER} -Os -s -static -nostdinc -nostdlib -isystem ${musl_include} ${musl}/crt1.o ${musl}/crti.o
            ${CMAKE_CURRENT_SOURCE_DIR}/launcher.c ${musl}/libc.a -lgcc ${musl}/crtn.o -o ${PROJECT_BINARY_DIR}/launcher)
add_custom_target(launcher ALL DEPENDS ${PROJECT_BINARY_DIR}/launcher)
