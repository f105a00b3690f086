lathe_add_library(support SOURCES arena.cpp gpu.cpp table_memory.cpp target.cpp)
