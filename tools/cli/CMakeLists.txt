add_executable(lathe compile_command.cpp executor.cpp lathe.cpp launch.cpp launch_options.cpp
                     replaced_operators.cpp run_command.cpp start_up.cpp)
lathe_configure_target(lathe)
target_link_libraries(lathe PRIVATE lathe_tools lathe_simulator lathe_view lathe_repl)
set_target_properties(lathe PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS lathe)
