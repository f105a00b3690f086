# Each of these scripts builds in a folder of its own, as a user would.

function(lathe_add_package_test script)
  add_test(NAME package.${script}
           COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
                   -DWORK=${CMAKE_CURRENT_BINARY_DIR}/package/${script} -DCC=${CMAKE_C_COMPILER}
                   -DCXX=${CMAKE_CXX_COMPILER} ${ARGN} -P
                   ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${script}.cmake)
endfunction()

lathe_add_package_test(fetch_content)
lathe_add_package_test(installed_package)
lathe_add_package_test(debian_package)
# Both install, which writes a manifest into the build folder.
set_tests_properties(package.installed_package package.debian_package PROPERTIES RESOURCE_LOCK
                                                                                 manifest)

set(llvm_19_headers /usr/lib/llvm-19/include)
if(EXISTS ${llvm_19_headers}/llvm/IR AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  lathe_add_package_test(llvm_19 -DHEADERS=${llvm_19_headers})
endif()
