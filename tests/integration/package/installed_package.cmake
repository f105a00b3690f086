# Installs the project, moves the result, and builds clients through CMake and through pkg-config.

include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

set(prefix ${WORK}/prefix)
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${WORK}/elsewhere)
file(RENAME ${WORK}/elsewhere ${prefix})
expect_output("^Lathe" ${prefix}/bin/lathe --version)

file(GLOB_RECURSE installed RELATIVE ${prefix} ${prefix}/*.h ${prefix}/*.def)
file(GLOB_RECURSE public RELATIVE ${SOURCE}/jit ${SOURCE}/jit/include/*)
if(NOT installed STREQUAL public)
  message(FATAL_ERROR "Only the public headers should be installed, not: ${installed}")
endif()

configure_client(installed -DCMAKE_CXX_COMPILER=${CXX} -DCMAKE_PREFIX_PATH=${prefix})
run(${CMAKE_COMMAND} --build installed/build)
expect_output("^43\n" installed/build/cpp)
expect_output("^42\n7\n$" installed/build/orc)
expect_output("^42\n$" installed/build/orc-c)

configure_client(plain_c -DCMAKE_PREFIX_PATH=${prefix})
run(${CMAKE_COMMAND} --build plain_c/build)
expect_output("^5\n$" plain_c/build/c)
expect_output("^5\n$" plain_c/build/c-shared)

file(GLOB_RECURSE description ${prefix}/lathe.pc)
cmake_path(GET description PARENT_PATH folder)
set(ENV{PKG_CONFIG_PATH} ${folder})
function(build_with_pkg_config package source)
  run(pkg-config --cflags --libs ${package})
  separate_arguments(flags UNIX_COMMAND ${output})
  run(${CC} -std=c99 -Wall -Wextra -pedantic -Werror examples/${source} ${flags} -o ${package})
endfunction()
build_with_pkg_config(lathe tutorial.c)
expect_output("^5\n$" ./lathe)
build_with_pkg_config(lathe-orc orc.c)
expect_output("^42\n$" ./lathe-orc)
