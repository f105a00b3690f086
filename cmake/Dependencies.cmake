# The libraries that this project is built on. Without LLVM, it builds lathe::lathe alone.

find_package(asmjit REQUIRED)

# Its package does not say which version it is.
get_target_property(asmjit_folders asmjit::asmjit INTERFACE_INCLUDE_DIRECTORIES)
find_file(asmjit_config asmjit/core/api-config.h HINTS ${asmjit_folders} NO_CACHE REQUIRED)
file(STRINGS ${asmjit_config} asmjit_version REGEX "^#define ASMJIT_LIBRARY_VERSION ")
if(asmjit_version MATCHES "([0-9]+)[.,] ?([0-9]+)[.,] ?[0-9]+")
  set(asmjit_version ${CMAKE_MATCH_1}.${CMAKE_MATCH_2})
endif()
if(asmjit_version VERSION_LESS 1.9 OR asmjit_version VERSION_GREATER_EQUAL 2)
  message(FATAL_ERROR "lathe: asmjit ${asmjit_version} cannot be used; it takes 1.9 or a later 1.x")
endif()

option(LATHE_WITH_LLVM "Build lathe::orc and the command, if LLVM is found" ON)
set(LATHE_HAS_LLVM OFF)
if(LATHE_WITH_LLVM)
  if(LLVM_DIR)
    find_package(LLVM QUIET CONFIG)
  else()
    foreach(version 22 21 20 19)
      find_package(LLVM ${version}.1 QUIET CONFIG HINTS /usr/lib/llvm-${version} /usr/lib64/llvm${version})
      if(LLVM_FOUND)
        break()
      endif()
    endforeach()
  endif()
  if(LLVM_FOUND AND LLVM_VERSION_MAJOR MATCHES "^(19|20|21|22)$" AND TARGET LLVM)
    set(LATHE_HAS_LLVM ON)
  else()
    message(NOTICE "lathe: no shared LLVM from 19 to 22, so no lathe::orc, lathe::ir or command")
  endif()
endif()

if(LATHE_HAS_LLVM)
  # LLVM's headers and its one shared library. They are named by path, so that a client of the
  # installed package gets the very LLVM that Lathe was built with, and need not search for it.
  get_target_property(llvm_library LLVM LOCATION)
  add_library(lathe_llvm INTERFACE)
  target_include_directories(lathe_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
  target_link_libraries(lathe_llvm INTERFACE ${llvm_library})
  target_compile_features(lathe_llvm INTERFACE cxx_std_17)
endif()

# lld links the tests several times as fast as the system's linker.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld LATHE_HAS_LLD)
if(LATHE_HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()
