lathe_add_library(mir SOURCES function.cpp module.cpp type.cpp USES lathe_support)
target_sources(lathe_mir PRIVATE text/inst_printer.cpp text/numbers.cpp text/print_function.cpp
                                 text/print_module.cpp text/spelling.cpp)
