# Makes a test of each example and of each text file in the folders below. text_test.cpp says how to
# write one.

add_executable(text-test text_test.cpp)
lathe_configure_target(text-test)
target_link_libraries(text-test PRIVATE lathe_system)
set_target_properties(text-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(folder examples tests/stages tests/run tests/ir tests/errors)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
       ${PROJECT_SOURCE_DIR}/${folder}/*.mir ${PROJECT_SOURCE_DIR}/${folder}/*.ll)
  foreach(file ${files})
    string(REGEX REPLACE "^tests/" "" name ${file})
    add_test(NAME ${name} COMMAND text-test $<TARGET_FILE:lathe> ${CMAKE_C_COMPILER}
                                  ${PROJECT_SOURCE_DIR}/${file})
    set_tests_properties(${name} PROPERTIES LABELS text TIMEOUT 120)
  endforeach()
endforeach()
