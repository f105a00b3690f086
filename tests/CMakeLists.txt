find_package(GTest)
if(NOT TARGET GTest::gmock)
  message(NOTICE "lathe: no GoogleTest with gmock, so no tests")
  return()
endif()
include(GoogleTest)

# For tests that read the source tree or run programs.
add_library(lathe_test_paths INTERFACE)
target_compile_definitions(
  lathe_test_paths
  INTERFACE LATHE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LATHE_BINARY_DIR="${PROJECT_BINARY_DIR}"
            LATHE_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")

# lathe_add_unit_tests(KIND/FOLDER library...) makes the GoogleTest program FOLDER-tests of every
# .cpp file in tests/KIND/FOLDER.
function(lathe_add_unit_tests path)
  cmake_path(GET path FILENAME folder)
  file(GLOB sources CONFIGURE_DEPENDS ${path}/*.cpp)
  add_executable(${folder}-tests ${sources})
  lathe_configure_target(${folder}-tests)
  set_target_properties(${folder}-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                   ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${folder}-tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}-tests TEST_PREFIX ${folder}. DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60)
endfunction()

add_library(lathe_interpreter STATIC unit/interpreter/interpreter.cpp unit/interpreter/lane.cpp)
lathe_configure_target(lathe_interpreter)
target_link_libraries(lathe_interpreter PUBLIC lathe_mir)

lathe_add_unit_tests(unit/support lathe_support)
lathe_add_unit_tests(unit/mir lathe_interpreter lathe_opt)
lathe_add_unit_tests(unit/opt lathe_interpreter lathe_opt)
lathe_add_unit_tests(unit/regbank lathe_interpreter lathe_opt lathe_regbank)
lathe_add_unit_tests(unit/regalloc lathe_regalloc)
lathe_add_unit_tests(unit/runtime lathe_runtime lathe_system lathe_test_paths)
lathe_add_unit_tests(unit/isel lathe_interpreter lathe_isel lathe_legalize lathe_jit)
lathe_add_unit_tests(unit/jit lathe_jit lathe_translator lathe_orc lathe_system lathe_test_paths)
lathe_add_unit_tests(integration/api lathe::lathe lathe_system lathe_test_paths)
add_dependencies(api-tests lathe lathe-latency example-tutorial example-tutorial-c example-language
                 example-query example-inline-cache example-deoptimise)
include(integration/host/Tests.cmake)
lathe_add_unit_tests(integration/project lathe_test_paths)
lathe_add_unit_tests(integration/tools lathe_system lathe_llvm lathe_test_paths)
add_dependencies(tools-tests lathe lathe-bench)
lathe_add_unit_tests(integration/import lathe_system lathe_test_paths)
add_dependencies(import-tests lathe)
lathe_add_unit_tests(integration/intrinsics lathe_system lathe_llvm lathe_test_paths)
add_dependencies(intrinsics-tests lathe)
target_compile_definitions(intrinsics-tests PRIVATE LATHE_RUNS_ARM64=$<BOOL:${LATHE_ARM64_ROOT}>)

# These put the library into programs that have no sanitizer.
if(NOT LATHE_IS_SANITIZED)
  lathe_add_unit_tests(integration/plugin lathe_system lathe_test_paths)
  add_dependencies(plugin-tests lathe lathe-plugin)
  target_compile_definitions(plugin-tests PRIVATE LATHE_RUNS_ARM64=$<BOOL:${LATHE_ARM64_ROOT}>)
  include(integration/package/Tests.cmake)
endif()

if(TARGET lathe-postgres)
  add_test(NAME postgres COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/integration/postgres/agree
                                 $<TARGET_FILE:lathe-postgres>)
  set_tests_properties(postgres PROPERTIES ENVIRONMENT PG_CONFIG=${PG_CONFIG})
endif()

# Nothing is timed here: every shape must compile on a small stack.
add_test(NAME growth COMMAND lathe-growth --rounds 1 --shrink 10)
add_test(NAME growth/mir COMMAND lathe-growth --rounds 1 --shrink 20 --mir --target aarch64)

add_executable(abi-generate integration/abi/generate.cpp)
add_executable(abi-generate-vectors integration/abi/generate_vectors.cpp)
foreach(generator abi-generate abi-generate-vectors)
  lathe_configure_target(${generator})
  set_target_properties(${generator} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

add_subdirectory(integration/amdgpu)
add_subdirectory(integration/cross)
add_subdirectory(fuzz)
add_subdirectory(fuzz/parsers)
add_subdirectory(integration/simulator)
include(TextTests.cmake)
