lathe_add_library(support SOURCES arena.cpp gpu.cpp target.cpp)
