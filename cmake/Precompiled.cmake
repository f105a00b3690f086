# Most of the time to compile a file goes into the same few headers. With LATHE_PRECOMPILE, they are
# compiled once. Every file still includes what it uses, so the build works without them too.

option(LATHE_PRECOMPILE "Precompile the common headers (for clang)" OFF)

set(lathe_common_headers
    <algorithm> <chrono> <cstring> <filesystem> <functional> <map> <set>
    ${PROJECT_SOURCE_DIR}/mir/build/builder.h ${PROJECT_SOURCE_DIR}/support/error.h)

# lathe_precompile(TARGET SET header...) has TARGET use the precompiled headers SET, which are the
# common ones and those given when SET is first named.
function(lathe_precompile target set)
  get_target_property(sources ${target} SOURCES)
  if(NOT LATHE_PRECOMPILE OR sources MATCHES "\\.c(;|$)")
    return()
  endif()
  set(holder lathe_${set}_headers)
  if(NOT TARGET ${holder})
    file(CONFIGURE OUTPUT ${holder}.cpp CONTENT "")
    add_library(${holder} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${holder}.cpp)
    target_include_directories(${holder} PRIVATE ${PROJECT_SOURCE_DIR})
    target_include_directories(${holder} SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
    target_compile_options(${holder} PRIVATE -fno-semantic-interposition
                                             "SHELL:-Xclang -fno-pch-timestamp")
    target_precompile_headers(${holder} PRIVATE ${lathe_common_headers} ${ARGN})
    if(set STREQUAL "test")
      # GoogleTest defines macros on the command line that its headers read.
      target_link_libraries(${holder} PRIVATE GTest::gmock)
    endif()
  endif()
  # The headers serve only code that is compiled as they were, which is as a library.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC -fno-semantic-interposition)
  target_precompile_headers(${target} REUSE_FROM ${holder})
endfunction()
