# Clients of the installed package, in a project that has no C++.
cmake_minimum_required(VERSION 3.25)
project(client C)

find_package(lathe REQUIRED)

add_executable(c ${PROJECT_SOURCE_DIR}/../examples/tutorial.c)
target_link_libraries(c PRIVATE lathe::lathe)

add_executable(c-shared ${PROJECT_SOURCE_DIR}/../examples/tutorial.c)
target_link_libraries(c-shared PRIVATE lathe::c)
