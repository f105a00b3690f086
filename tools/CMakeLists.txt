# What the command shares with the benchmark and the tests. None of it is installed.
add_library(lathe_system STATIC diagnostic.cpp files.cpp process.cpp)
lathe_configure_target(lathe_system)

add_library(lathe_tools STATIC command_line.cpp compilation.cpp disassembler.cpp input.cpp
                               input_format.cpp text.cpp)
lathe_configure_target(lathe_tools)
target_link_libraries(lathe_tools PUBLIC lathe_module_compiler lathe_importer lathe_system)

add_subdirectory(gpu)
add_subdirectory(view)
add_subdirectory(repl)
if(LLVM_VERSION_MAJOR EQUAL 22 AND NOT LATHE_IS_SANITIZED)
  add_subdirectory(plugin)
endif()

add_executable(lathe compile_command.cpp executor.cpp lathe.cpp run_command.cpp start_up.cpp)
lathe_configure_target(lathe)
target_link_libraries(lathe PRIVATE lathe_tools lathe_gpu_tools lathe_view lathe_repl)
set_target_properties(lathe PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS lathe)
