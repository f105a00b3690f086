lathe_add_library(runtime SOURCES object.cpp USES lathe_support)
