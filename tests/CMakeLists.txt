find_package(GTest REQUIRED)
include(GoogleTest)

# lathe_add_unit_tests(FOLDER library...) makes the GoogleTest program FOLDER-tests of every .cpp
# file in tests/FOLDER.
function(lathe_add_unit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}-tests ${sources})
  lathe_configure_target(${folder}-tests)
  set_target_properties(${folder}-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                   ${CMAKE_CURRENT_BINARY_DIR})
  foreach(library ${ARGN})
    target_link_libraries(${folder}-tests PRIVATE $<TARGET_NAME_IF_EXISTS:${library}>)
  endforeach()
  target_link_libraries(${folder}-tests PRIVATE GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}-tests TEST_PREFIX ${folder}. DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60)
endfunction()

lathe_add_unit_tests(support lathe_support)
lathe_add_unit_tests(mir lathe_mir)
lathe_add_unit_tests(regbank lathe_regbank)
lathe_add_unit_tests(regalloc lathe_regalloc)
lathe_add_unit_tests(runtime lathe_runtime)
lathe_add_unit_tests(isel lathe_isel lathe_legalize lathe_jit)
lathe_add_unit_tests(jit lathe_jit lathe_translator lathe_orc)

include(TextTests.cmake)
