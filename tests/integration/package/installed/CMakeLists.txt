# Clients of the installed package.
cmake_minimum_required(VERSION 3.25)
project(client C CXX)

find_package(lathe 0.1 REQUIRED COMPONENTS orc)
set(examples ${PROJECT_SOURCE_DIR}/../examples)

add_executable(cpp ${examples}/tutorial.cpp)
target_compile_options(cpp PRIVATE -fno-exceptions -fno-rtti -Wall -Wextra -pedantic -Werror)
target_link_libraries(cpp PRIVATE lathe::lathe)

add_executable(orc-c ${examples}/orc.c)
target_link_libraries(orc-c PRIVATE lathe::orc)

# A shared library, as the JIT of a database or a language's extension module is.
add_library(jit SHARED ${examples}/orc.cpp)
target_link_libraries(jit PRIVATE lathe::orc)
target_link_options(jit PRIVATE LINKER:--no-undefined)
file(TOUCH ${PROJECT_BINARY_DIR}/empty.cpp)
add_executable(orc ${PROJECT_BINARY_DIR}/empty.cpp)
target_link_libraries(orc PRIVATE jit)
