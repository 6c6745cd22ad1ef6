# The toolchain of scripts/release, for JFRC_RELEASE=x64 or arm64. scripts/install-sysroot fetches what it names.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES JFRC_RELEASE)
set(CMAKE_SYSTEM_NAME Linux)
string(REPLACE x64 x86_64 machine ${JFRC_RELEASE})
string(REPLACE arm64 aarch64 machine ${machine})
set(CMAKE_SYSTEM_PROCESSOR ${machine})
set(CMAKE_C_COMPILER ${machine}-linux-gnu-gcc)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH source)
set(glibc ${source}/build-sysroots/${JFRC_RELEASE}/glibc)
set(JFRC_DEBIAN ${source}/build-sysroots/${JFRC_RELEASE}/debian)
set(libraries ${JFRC_DEBIAN}/usr/lib/${machine}-linux-gnu)
set(CMAKE_SYSROOT ${glibc})
set(CMAKE_FIND_ROOT_PATH ${JFRC_DEBIAN})
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_LIBRARY_PATH ${libraries})
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${JFRC_DEBIAN})
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/pkgconfig)

# Debian's compilers look in the system's folders too, whatever the sysroot.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=include OUTPUT_VARIABLE JFRC_COMPILER_INCLUDE
                OUTPUT_STRIP_TRAILING_WHITESPACE)
set(CMAKE_C_FLAGS_INIT "-nostdinc -idirafter ${JFRC_COMPILER_INCLUDE} -idirafter ${glibc}/usr/include \
-idirafter ${JFRC_DEBIAN}/usr/include -idirafter ${JFRC_DEBIAN}/usr/include/${machine}-linux-gnu \
-ffile-prefix-map=${source}=. -ffunction-sections -fdata-sections")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-B${glibc}/usr/lib64 -L${libraries} -L${glibc}/usr/lib64 -L${glibc}/lib64 -static-libgcc \
-Wl,--gc-sections,--as-needed,-z,relro,-z,now,-z,noexecstack")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "-L${libraries}/shared ${CMAKE_EXE_LINKER_FLAGS_INIT}")
# What libarchive calls, and the parts of libc that were apart then.
set(CMAKE_C_STANDARD_LIBRARIES "-llzma -lbz2 -llz4 -lzstd -lz -ldl -lrt -lpthread")
