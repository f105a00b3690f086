# The libraries that this project is built on.

find_package(asmjit REQUIRED)
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

# LLVM's headers and its one shared library.
add_library(lathe_llvm INTERFACE)
target_include_directories(lathe_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(lathe_llvm INTERFACE LLVM)

# lld links the tests several times as fast as the system's linker.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld LATHE_HAS_LLD)
if(LATHE_HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()
