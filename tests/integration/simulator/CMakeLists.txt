# Stands in for ROCm's runtime, under its name, for the tests that put its folder in their path.
add_library(mock_hsa SHARED mock/hsa.cpp)
lathe_configure_target(mock_hsa)
target_link_libraries(mock_hsa PRIVATE lathe_simulator)
set_target_properties(mock_hsa PROPERTIES OUTPUT_NAME hsa-runtime64 SOVERSION 1
                                          LIBRARY_OUTPUT_DIRECTORY mock)

add_executable(simulator-tests assembly.cpp dispatch_test.cpp gpu_api_test.cpp instruction_test.cpp
                               kernel_test.cpp launch_test.cpp strictness_test.cpp)
lathe_configure_target(simulator-tests)
set_target_properties(simulator-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                 ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(simulator-tests PRIVATE LATHE_MOCK_HSA="$<TARGET_FILE_DIR:mock_hsa>")
target_link_libraries(simulator-tests PRIVATE lathe_kernel_harness lathe_test_paths
                                              GTest::gmock GTest::gtest_main)
add_dependencies(simulator-tests lathe mock_hsa)
gtest_discover_tests(simulator-tests TEST_PREFIX simulator. DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
