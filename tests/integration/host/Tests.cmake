# What Lathe does to the process around it.
lathe_add_unit_tests(integration/host lathe::lathe lathe_system lathe_test_paths ${CMAKE_DL_LIBS})

# Whole programs, each with other libraries beside Lathe. They exit with 0 if all is well.
function(lathe_add_host_program name)
  string(REPLACE "-" "_" source ${name})
  add_executable(host-${name} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/programs/${source}.cpp)
  lathe_configure_target(host-${name})
  set_target_properties(host-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(host-${name} PRIVATE ${ARGN})
endfunction()

lathe_add_host_program(beside-llvm lathe::orc)
add_test(NAME host/beside_llvm_on_threads COMMAND host-beside-llvm debugger)

# These count the heap, or replace libraries that a sanitizer's runtime needs.
if(LATHE_IS_SANITIZED)
  return()
endif()
add_test(NAME host/orc_memory COMMAND host-beside-llvm memory)

lathe_add_host_program(second-lathe lathe::lathe ${CMAKE_DL_LIBS})
add_dependencies(host-second-lathe lathe_bundle_c)
add_dependencies(host-tests host-beside-llvm host-second-lathe)
add_test(NAME host/second_lathe COMMAND host-second-lathe $<TARGET_FILE:lathe_bundle_c>)

file(GLOB llvm_unwinders /usr/lib/llvm-*/lib/libunwind.so.1)
list(POP_BACK llvm_unwinders llvm_unwinder)
if(llvm_unwinder AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Nothing of libgcc is on the command line.
  lathe_add_host_program(llvm-unwinder lathe::lathe ${llvm_unwinder})
  target_link_options(host-llvm-unwinder PRIVATE --rtlib=compiler-rt --unwindlib=none
                      LINKER:--no-as-needed ${llvm_unwinder})
  add_test(NAME host/llvm_unwinder COMMAND host-llvm-unwinder)
  add_test(NAME host/llvm_unwinder_without_files COMMAND host-llvm-unwinder without-files)
endif()
