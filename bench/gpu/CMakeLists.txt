add_subdirectory(../kernels kernels)

add_executable(lathe-gpu-bench ../backend.cpp main.cpp measure.cpp report.cpp)
lathe_configure_target(lathe-gpu-bench)
target_link_libraries(lathe-gpu-bench PRIVATE lathe_tools lathe_kernel_harness)
