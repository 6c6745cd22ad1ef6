target_sources(jfrc_objects PRIVATE
    backtrace.c commit.c hosted_stack.c machine.c process.c vm_event.c vm_settings.c)

# With descriptors, finding the thread's state is a few instructions that keep all registers, and never
# takes from the heap once the thread has been here, which a signal handler relies on. The option goes
# through a file because clang-tidy, which reads the same command, refuses it.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    file(CONFIGURE OUTPUT tls.specs CONTENT "*cc1:\n+ -mtls-dialect=gnu2\n")
    set_source_files_properties(commit.c ${PROJECT_SOURCE_DIR}/os/lock.c TARGET_DIRECTORY jfrc_objects PROPERTIES COMPILE_OPTIONS
                                "-specs=${CMAKE_CURRENT_BINARY_DIR}/tls.specs;-Wno-unused-command-line-argument")
endif()
