# Each of these scripts builds clients in a folder of its own, as a user would.

foreach(script installed_package debian_package fetch_content)
  add_test(NAME package.${script}
           COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
                   -DWORK=${CMAKE_CURRENT_BINARY_DIR}/package/${script} -DCC=${CMAKE_C_COMPILER}
                   -DCXX=${CMAKE_CXX_COMPILER} -P ${CMAKE_CURRENT_LIST_DIR}/${script}.cmake)
endforeach()
# Both install, which writes a manifest into the build folder.
set_tests_properties(package.installed_package package.debian_package PROPERTIES RESOURCE_LOCK
                                                                                 manifest)
