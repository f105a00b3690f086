# find_package(lathe) gives lathe::lathe, which needs no LLVM, and lathe::orc, which brings LLVM's
# headers and library with it.

include(CMakeFindDependencyMacro)
find_dependency(asmjit)
include(${CMAKE_CURRENT_LIST_DIR}/lathe-targets.cmake)
