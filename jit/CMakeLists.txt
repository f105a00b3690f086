add_library(lathe_headers INTERFACE)
target_include_directories(lathe_headers INTERFACE include)

lathe_add_library(jit
  SOURCES compile_threads.cpp pass_runner.cpp pipeline.cpp ports.cpp
  USES lathe_amdgpu lathe_isel lathe_runtime)
lathe_add_library(api
  SOURCES api/body.cpp api/code.cpp api/context.cpp api/control.cpp api/entry_points.cpp
          api/errors.cpp api/markers.cpp api/module.cpp api/sites.cpp api/operations.cpp api/types.cpp
  USES lathe_jit lathe_asmjit_hooks lathe_headers)

if(LATHE_HAS_LLVM)
  add_subdirectory(llvm)
endif()
