add_executable(lathe-bench backend.cpp chart.cpp main.cpp measure.cpp peak_memory.cpp report.cpp)
lathe_configure_target(lathe-bench)
target_link_libraries(lathe-bench PRIVATE lathe_tools)
target_compile_definitions(
  lathe-bench PRIVATE LATHE_CLANG="${LLVM_TOOLS_BINARY_DIR}/clang"
                      LATHE_WORKLOADS="${CMAKE_CURRENT_SOURCE_DIR}/workloads")

add_subdirectory(gpu)
add_subdirectory(growth)
