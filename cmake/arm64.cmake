# Builds for AArch64 against the Debian packages in build-arm64-root/, which scripts/test-arm64 unpacks.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
cmake_path(SET CMAKE_SYSROOT NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build-arm64-root)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig:${CMAKE_SYSROOT}/usr/share/pkgconfig)
set(JFRC_TARGET_JDK ${CMAKE_SYSROOT}/usr/lib/jvm/java-17-openjdk-arm64)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
