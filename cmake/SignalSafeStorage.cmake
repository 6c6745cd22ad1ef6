# For the files whose thread-local variables a signal handler reads. With descriptors, finding one is a few
# instructions, and never takes from the heap once the thread has been in the library. AArch64 has them by
# default. The option goes through a file because clang-tidy, which reads the same command, refuses it.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    file(CONFIGURE OUTPUT tls.specs CONTENT "*cc1:\n+ -mtls-dialect=gnu2\n")
    set(descriptors -specs=${CMAKE_CURRENT_BINARY_DIR}/tls.specs -Wno-unused-command-line-argument)
    # It writes floating-point fields, and finds its thread before it has any in a register.
    set_property(SOURCE jfr/emit/commit.c APPEND PROPERTY COMPILE_OPTIONS ${descriptors})
    # A thread's first look-up may destroy the vector registers, in all but recent releases of glibc.
    set_property(SOURCE jfr/runtime/recording.c jfr/runtime/tasks.c jfr/sampler/launch.c os/lock.c os/thread.c
                 APPEND PROPERTY COMPILE_OPTIONS ${descriptors} -mgeneral-regs-only)
endif()
