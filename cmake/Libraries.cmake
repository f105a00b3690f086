# How every target of this project is compiled.

include(${CMAKE_CURRENT_LIST_DIR}/Precompiled.cmake)

function(lathe_configure_target target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # Designated initializers leave fields to their defaults on purpose.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<BOOL:${LATHE_WERROR}>:-Werror>)
  if(target MATCHES "-tests$")
    lathe_precompile(${target} test <gmock/gmock.h>)
  elseif(target MATCHES "^lathe_(translator|importer)$")
    lathe_precompile(${target} ir <llvm/IR/Constants.h> <llvm/IR/Instructions.h> <llvm/IR/Module.h>)
  elseif(NOT target MATCHES "^(example-|lathe-postgres)")
    lathe_precompile(${target} common)
  endif()
endfunction()

# lathe_add_library(NAME SOURCES file... [USES library...]) makes the static library lathe_NAME.
function(lathe_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(lathe_${name} STATIC ${arg_SOURCES})
  lathe_configure_target(lathe_${name})
  # Position-independent code should still inline its own functions.
  target_compile_options(lathe_${name} PRIVATE -fno-semantic-interposition)
  # Most loops go over two or three operands, and most compiles start with cold caches. Both favour
  # small code.
  # Loops of a known, small count are still spelt out.
  target_compile_options(lathe_${name} PRIVATE -fno-tree-vectorize
                         "$<$<CXX_COMPILER_ID:Clang>:SHELL:-mllvm -unroll-runtime=false -mllvm -unroll-allow-partial=false -mllvm -unroll-allow-peeling=false>")
  target_link_libraries(lathe_${name} PUBLIC ${arg_USES})
endfunction()
