# The libraries that this project is built on.

find_package(asmjit REQUIRED)
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

# LLVM's headers and its one shared library. They are named by path, so that a client of the
# installed package gets the very LLVM that Lathe was built with, and need not search for it.
get_target_property(llvm_library LLVM LOCATION)
add_library(lathe_llvm INTERFACE)
target_include_directories(lathe_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(lathe_llvm INTERFACE ${llvm_library})
target_compile_features(lathe_llvm INTERFACE cxx_std_17)
install(TARGETS lathe_llvm EXPORT lathe)

# lld links the tests several times as fast as the system's linker.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld LATHE_HAS_LLD)
if(LATHE_HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()
