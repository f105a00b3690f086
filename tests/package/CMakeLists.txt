# A client of the installed package. It is a project of its own, which check_package.cmake builds.
cmake_minimum_required(VERSION 3.25)
project(client CXX)

find_package(lathe 0.1 REQUIRED)

# A shared library, as the JIT of a database or a language's extension module is.
add_library(jit SHARED jit.cpp)
target_link_libraries(jit PRIVATE lathe::orc)
target_link_options(jit PRIVATE LINKER:--no-undefined)

add_executable(client client.cpp)
target_link_libraries(client PRIVATE jit lathe::lathe)
