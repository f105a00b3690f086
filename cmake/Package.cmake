# What is installed beside the command: the bundles, the public headers, and the files by which
# CMake and pkg-config find them. CPack puts the same in a .deb.

include(CMakePackageConfigHelpers)

install(TARGETS ${bundles} EXPORT lathe)
set(pkg_config_names lathe)
if(LATHE_HAS_LLVM)
  install(DIRECTORY jit/include/lathe TYPE INCLUDE)
  list(APPEND pkg_config_names lathe-orc lathe-ir)
else()
  install(DIRECTORY jit/include/lathe TYPE INCLUDE REGEX "/(orc|mcjit|compile_ir)[^/]*$" EXCLUDE)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lathe)
write_basic_package_version_file(lathe-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT lathe NAMESPACE lathe:: FILE lathe-targets.cmake DESTINATION ${package_folder})
install(FILES cmake/lathe-config.cmake ${PROJECT_BINARY_DIR}/lathe-config-version.cmake
        DESTINATION ${package_folder})

# The paths start from the file's own folder, so that `cmake --install --prefix` needs no new one.
file(RELATIVE_PATH pkg_config_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
get_target_property(asmjit_library asmjit::asmjit LOCATION)
cmake_path(GET asmjit_library PARENT_PATH asmjit_folder)
foreach(name ${pkg_config_names})
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Lathe project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libasmjit-dev)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(LATHE_HAS_LLVM)
    # dpkg-shlibdeps misses it behind the link in LLVM's own folder.
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libllvm${LLVM_VERSION_MAJOR}")
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS llvm-${LLVM_VERSION_MAJOR}-dev)
  endif()
  include(CPack)

  # `cpack --config PostgresConfig.cmake` makes the provider's package, which needs nothing else.
  if(LATHE_POSTGRES_VERSION)
    configure_file(cmake/PostgresConfig.cmake.in PostgresConfig.cmake @ONLY)
  endif()
endif()
