lathe_add_library(mir SOURCES function.cpp module.cpp type.cpp USES lathe_support)
