lathe_add_library(support SOURCES arena.cpp target.cpp)
