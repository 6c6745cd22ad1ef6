target_sources(jfrc_objects PRIVATE
    commit.c descriptor.c native_stack.c process.c repository.c session.c tasks.c threads.c types.c utf8.c
    value_types.c)

# With descriptors, finding the thread's state is a few instructions that keep all registers. The option goes
# through a file because clang-tidy, which reads the same command, refuses it.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    file(CONFIGURE OUTPUT tls.specs CONTENT "*cc1:\n+ -mtls-dialect=gnu2\n")
    set_source_files_properties(commit.c TARGET_DIRECTORY jfrc_objects PROPERTIES COMPILE_OPTIONS
                                "-specs=${CMAKE_CURRENT_BINARY_DIR}/tls.specs;-Wno-unused-command-line-argument")
endif()
