# Defines jfrcore::jfrcore and jfrcore::static. Only the second needs what is looked for here.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(ZSTD QUIET IMPORTED_TARGET libzstd)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/jfrcoreTargets.cmake)
