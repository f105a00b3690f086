# The libraries that this project is built on. Without LLVM, it builds lathe::lathe alone.

find_package(asmjit REQUIRED)

option(LATHE_WITH_LLVM "Build lathe::orc and the command, if LLVM is found" ON)
set(LATHE_HAS_LLVM OFF)
if(LATHE_WITH_LLVM)
  if(LLVM_DIR)
    find_package(LLVM QUIET CONFIG)
  else()
    find_package(LLVM 22.1 QUIET CONFIG HINTS /usr/lib/llvm-22)
    if(NOT LLVM_FOUND)
      find_package(LLVM 19.1 QUIET CONFIG HINTS /usr/lib/llvm-19)
    endif()
  endif()
  if(LLVM_FOUND AND LLVM_VERSION_MAJOR MATCHES "^(19|22)$" AND TARGET LLVM)
    set(LATHE_HAS_LLVM ON)
  else()
    message(NOTICE "lathe: no shared LLVM 22 or 19, so no lathe::orc and no command")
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
