lathe_add_library(jit SOURCES pipeline.cpp USES lathe_isel lathe_runtime)
add_subdirectory(llvm)
