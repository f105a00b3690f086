cmake_minimum_required(VERSION 3.25)

file(STRINGS support/version.h producer REGEX "kProducer")
string(REGEX MATCH "[0-9]+\\.[0-9.]+" version "${producer}")
project(lathe VERSION ${version} LANGUAGES C CXX)

option(LATHE_WERROR "Treat compiler warnings as errors" OFF)
option(LATHE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Libraries.cmake)

add_subdirectory(support)
add_subdirectory(mir)
add_subdirectory(regbank)
add_subdirectory(regalloc)
add_subdirectory(runtime)
add_subdirectory(isel)
add_subdirectory(jit)
add_subdirectory(tools)
add_subdirectory(bench)

include(cmake/Package.cmake)

if(LATHE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
