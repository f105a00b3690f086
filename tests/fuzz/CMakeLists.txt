add_executable(lathe-fuzz expressions.cpp main.cpp program.cpp)
lathe_configure_target(lathe-fuzz)
target_link_libraries(lathe-fuzz PRIVATE lathe_system lathe_test_paths)
add_dependencies(lathe-fuzz lathe)
list(JOIN lathe_arm64_linker " " linker)
list(JOIN lathe_arm64_launcher " " launcher)
target_compile_definitions(
  lathe-fuzz PRIVATE LATHE_C_COMPILER="${CMAKE_C_COMPILER}" LATHE_ARM64_LINKER="${linker}"
                     LATHE_ARM64_LAUNCHER="${launcher}")

add_test(NAME fuzz COMMAND lathe-fuzz 1 400)
