add_executable(
  amdgpu-tests abi_test.cpp bench_test.cpp building.cpp encoding_test.cpp intrinsic_test.cpp
  kernel_test.cpp llvm_mir.cpp memory_model_test.cpp mir_test.cpp random_code_test.cpp review.cpp
  samples.cpp spelling.cpp)
lathe_configure_target(amdgpu-tests)
set_target_properties(amdgpu-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(amdgpu-tests PRIVATE lathe_tools lathe_kernel_harness lathe_test_paths
                                           GTest::gmock GTest::gtest_main)
add_dependencies(amdgpu-tests lathe-gpu-bench)
gtest_discover_tests(amdgpu-tests TEST_PREFIX amdgpu. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                     NO_PRETTY_VALUES)
