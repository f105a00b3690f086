add_library(lathe_generators STATIC batch.cpp c_function.cpp c_machine_code.cpp edges.cpp inputs.cpp
                                    ir_expressions.cpp ir_function.cpp ir_intrinsics.cpp
                                    mir_catalogue.cpp mir_function.cpp mir_writer.cpp)
lathe_configure_target(lathe_generators)
target_link_libraries(lathe_generators PUBLIC lathe_interpreter)

add_executable(lathe-fuzz main.cpp runner.cpp trial.cpp ways.cpp)
lathe_configure_target(lathe-fuzz)
target_link_libraries(lathe-fuzz PRIVATE lathe_generators lathe_simulator lathe_test_paths lathe_tools)

# Tells the fuzzer how to link a program for a CPU. The command that links also compiles the driver.
function(lathe_link_fuzzed_code_with cpu)
  set(driver ${CMAKE_CURRENT_BINARY_DIR}/driver-${cpu}.o)
  list(JOIN ARGN " " linker)
  target_compile_definitions(lathe-fuzz PRIVATE LATHE_${cpu}_LINKER="${linker}"
                                                LATHE_${cpu}_DRIVER="${driver}")
  if(ARGN)
    add_custom_command(OUTPUT ${driver} DEPENDS driver.c
                       COMMAND ${ARGN} -w -c ${CMAKE_CURRENT_SOURCE_DIR}/driver.c -o ${driver})
    add_custom_target(fuzz-driver-${cpu} DEPENDS ${driver})
    add_dependencies(lathe-fuzz fuzz-driver-${cpu})
  endif()
endfunction()

set(host_linker ${CMAKE_C_COMPILER})
if(LATHE_HAS_LLD)
  list(APPEND host_linker -fuse-ld=lld)
endif()
lathe_link_fuzzed_code_with(HOST ${host_linker})
lathe_link_fuzzed_code_with(ARM64 ${lathe_arm64_linker})
list(JOIN lathe_arm64_launcher " " launcher)
target_compile_definitions(lathe-fuzz PRIVATE LATHE_ARM64_LAUNCHER="${launcher}")

add_executable(determinism-tests determinism_test.cpp)
lathe_configure_target(determinism-tests)
set_target_properties(determinism-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                   ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(determinism-tests PRIVATE lathe_generators lathe_test_paths lathe_tools
                                                GTest::gmock GTest::gtest_main)
add_dependencies(determinism-tests lathe)

add_test(NAME determinism COMMAND determinism-tests)
add_test(NAME fuzz/ir COMMAND lathe-fuzz ir 1 200)
add_test(NAME fuzz/mir COMMAND lathe-fuzz mir 1 400)
add_test(NAME fuzz/c COMMAND lathe-fuzz c 1 200)
add_test(NAME fuzz/edges COMMAND lathe-fuzz edges)
