# Install rules, the pkg-config and CMake package files, and the Debian package (`cpack` in the build folder).
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/jfrcore)
install(TARGETS jfrcore jfrcore_static EXPORT jfrcore)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT jfrcore NAMESPACE jfrcore:: FILE jfrcoreTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(jfrcoreConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/jfrcoreConfig.cmake ${PROJECT_BINARY_DIR}/jfrcoreConfigVersion.cmake DESTINATION ${package_dir})

# Relative to the file itself, so that `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/jfrcore.pc.in jfrcore.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/jfrcore.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
    install(DIRECTORY docs examples TYPE DOC)
    install(FILES README.md native-image.md TYPE DOC)
    set(CPACK_GENERATOR DEB)
    set(CPACK_PACKAGE_CONTACT "jfrcore maintainers")
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdw1, libzstd-dev, pkg-config")
    set(CPACK_STRIP_FILES ON)
    include(CPack)
endif()
