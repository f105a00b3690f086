add_library(lathe_kernel_harness STATIC harness/harness.cpp)
lathe_configure_target(lathe_kernel_harness)
target_compile_definitions(lathe_kernel_harness PRIVATE LATHE_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}"
                                                        LATHE_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
target_link_libraries(lathe_kernel_harness PUBLIC lathe_simulator lathe_system)
