# What clients see: the public headers, and the targets lathe::lathe and lathe::orc.

include(CMakePackageConfigHelpers)

add_library(lathe_core INTERFACE)
target_include_directories(
  lathe_core INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/jit/include>
                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Only asmjit calls the hooks, so a linker would otherwise have passed them by.
target_link_libraries(
  lathe_core INTERFACE lathe_jit "$<LINK_LIBRARY:WHOLE_ARCHIVE,$<TARGET_NAME:lathe_asmjit_hooks>>")
install(TARGETS lathe_core EXPORT lathe)

set_target_properties(lathe_core PROPERTIES EXPORT_NAME lathe)
set_target_properties(lathe_orc PROPERTIES EXPORT_NAME orc)
add_library(lathe::lathe ALIAS lathe_core)
add_library(lathe::orc ALIAS lathe_orc)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lathe)
write_basic_package_version_file(lathe-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY jit/include/lathe TYPE INCLUDE)
install(EXPORT lathe NAMESPACE lathe:: FILE lathe-targets.cmake DESTINATION ${package_folder})
install(FILES cmake/lathe-config.cmake ${PROJECT_BINARY_DIR}/lathe-config-version.cmake
        DESTINATION ${package_folder})
