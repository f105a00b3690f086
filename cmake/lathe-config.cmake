# find_package(lathe) gives lathe::lathe and lathe::c, which need no LLVM. If Lathe was built with
# LLVM, it also gives lathe::orc, which brings LLVM's headers and library with it, and lathe::ir.

include(CMakeFindDependencyMacro)
find_dependency(asmjit)
include(${CMAKE_CURRENT_LIST_DIR}/lathe-targets.cmake)

if(CMAKE_CXX_COMPILER_LOADED)
  set_property(TARGET lathe::lathe lathe::c APPEND PROPERTY INTERFACE_COMPILE_FEATURES cxx_std_17)
endif()

foreach(lathe_component ${lathe_FIND_COMPONENTS})
  if(lathe_FIND_REQUIRED_${lathe_component} AND NOT TARGET lathe::${lathe_component})
    set(lathe_FOUND FALSE)
    set(lathe_NOT_FOUND_MESSAGE "This Lathe has no lathe::${lathe_component}")
  endif()
endforeach()
