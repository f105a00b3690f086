# Makes a test of each example and of each text file in the folders below. text_test.cpp says how to
# write one.

add_executable(text-test text_test.cpp)
lathe_configure_target(text-test)
target_link_libraries(text-test PRIVATE lathe_system lathe_test_paths)
set_target_properties(text-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

include(TargetTests.cmake)
lathe_add_text_tests(TARGET x86_64 LINKER ${CMAKE_C_COMPILER}
                     FOLDERS examples tests/golden tests/run)
lathe_add_abi_test(x86_64 TRIPLE x86_64-linux-gnu REFERENCE ${LLVM_TOOLS_BINARY_DIR}/clang
                   LINKER ${CMAKE_C_COMPILER})
lathe_add_cxx_test(x86_64 TRIPLE x86_64-linux-gnu LINKER ${CMAKE_CXX_COMPILER})
lathe_add_script_test(import x86_64 LINKER ${CMAKE_C_COMPILER})
lathe_add_script_test(asm x86_64 LINKER ${CMAKE_C_COMPILER})
