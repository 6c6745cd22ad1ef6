cmake_minimum_required(VERSION 3.21)
project(jfrcore VERSION 0.3.0 LANGUAGES C
        DESCRIPTION "Java Flight Recorder's native core as a C library")

option(JFRC_JNI "Build the JNI natives and the agent, which needs a JDK" ${PROJECT_IS_TOP_LEVEL})
option(JFRC_CLI "Build the jfrc command" ${PROJECT_IS_TOP_LEVEL})
option(JFRC_TESTS "Build the tests" OFF)
option(JFRC_WERROR "Treat warnings in the product's source as errors" OFF)
set(JFRC_SANITIZE "" CACHE STRING "Value for -fsanitize=; thread and fuzzer-no-link leave out all that needs a JVM")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(XXHASH REQUIRED libxxhash)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
set(dependencies Threads::Threads PkgConfig::ZSTD ${CMAKE_DL_LIBS} m)

if(JFRC_SANITIZE)
    add_compile_options(-fsanitize=${JFRC_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${JFRC_SANITIZE})
endif()
add_compile_definitions(_GNU_SOURCE JFRC_VERSION="${PROJECT_VERSION}")
if(JFRC_RELEASE) # see cmake/release.cmake
    add_compile_options(-include ${PROJECT_SOURCE_DIR}/os/portable/libc.h)
endif()

# What the product's own source is held to.
add_library(jfrc_warnings INTERFACE)
target_compile_options(jfrc_warnings INTERFACE
    -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wcast-qual -Wwrite-strings
    -Wstrict-prototypes -Wmissing-prototypes $<$<BOOL:${JFRC_WERROR}>:-Werror>)

# Every folder adds its files here. Both libraries and the unit tests are made of these objects.
add_library(jfrc_objects OBJECT)
target_include_directories(jfrc_objects PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include
                           ${XXHASH_INCLUDE_DIRS})
target_compile_definitions(jfrc_objects PUBLIC XXH_INLINE_ALL)
target_link_libraries(jfrc_objects PUBLIC ${dependencies} PRIVATE jfrc_warnings)

add_library(jfrcore SHARED)
add_library(jfrcore_static STATIC)
foreach(library jfrcore jfrcore_static)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:jfrc_objects>)
    target_link_libraries(${library} PRIVATE ${dependencies})
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME jfrcore)
endforeach()
# nodelete: our threads and the VM's callbacks outlive any dlclose. now: binding in a handler takes much stack.
target_link_options(jfrcore PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/libjfrcore.map
                    LINKER:-z,nodelete,-z,now LINKER:--as-needed LINKER:-Bsymbolic-functions)
set_target_properties(jfrcore PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/libjfrcore.map)

set_target_properties(jfrcore_static PROPERTIES EXPORT_NAME static)
add_library(jfrcore::jfrcore ALIAS jfrcore)
add_library(jfrcore::static ALIAS jfrcore_static)

add_subdirectory(os)
add_subdirectory(buffers)
add_subdirectory(jfr)
add_subdirectory(attach)
if(JFRC_CLI)
    add_subdirectory(preload)
endif()
if(JFRC_JNI AND NOT JFRC_SANITIZE MATCHES "thread|fuzzer")
    include(cmake/Jdk.cmake)
    add_subdirectory(jni)
endif()
if(JFRC_CLI)
    add_subdirectory(cli)
endif()
if(JFRC_RELEASE)
    add_subdirectory(os/portable)
endif()
include(cmake/SignalSafeStorage.cmake)
include(cmake/Install.cmake)

if(JFRC_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
