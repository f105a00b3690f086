add_library(lathe_headers INTERFACE)
target_include_directories(lathe_headers INTERFACE include)

lathe_add_library(
  jit
  SOURCES pipeline/call_graph.cpp pipeline/compile_threads.cpp pipeline/cycles.cpp
          pipeline/function_source.cpp
          pipeline/pass_runner.cpp pipeline/pipeline.cpp pipeline/ports.cpp
  USES lathe_x86 lathe_aarch64 lathe_amdgpu lathe_headers)
lathe_add_library(api
  SOURCES api/body.cpp api/code.cpp api/context.cpp api/control.cpp api/entry_points.cpp
          api/errors.cpp api/markers.cpp api/memory.cpp api/module.cpp api/operations.cpp
          api/shared_functions.cpp api/sites.cpp api/types.cpp api/vectors.cpp
  USES lathe_jit lathe_asmjit_hooks lathe_headers)

if(LATHE_HAS_LLVM)
  add_subdirectory(llvm)
endif()
