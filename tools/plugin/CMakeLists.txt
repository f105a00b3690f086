add_library(lathe-plugin MODULE plugin.cpp)
lathe_configure_target(lathe-plugin)
target_link_libraries(lathe-plugin PRIVATE lathe_module_compiler lathe_asmjit_hooks)
# Nothing of Lathe's libraries may meet what else is loaded into clang.
target_link_options(lathe-plugin PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(lathe-plugin PROPERTIES PREFIX "" INSTALL_RPATH_USE_LINK_PATH ON
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS lathe-plugin LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
