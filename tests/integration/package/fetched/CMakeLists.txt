# A client that fetches the project from LATHE_URL.
cmake_minimum_required(VERSION 3.25)
project(client CXX)

include(FetchContent)
FetchContent_Declare(lathe GIT_REPOSITORY ${LATHE_URL} GIT_TAG main)
FetchContent_MakeAvailable(lathe)

configure_file(../examples/tutorial.cpp . COPYONLY)
add_executable(client ${PROJECT_BINARY_DIR}/tutorial.cpp)
target_link_libraries(client PRIVATE lathe::lathe)
