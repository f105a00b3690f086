# What the command shares with the benchmark and the tests. None of it is installed.
add_library(lathe_system STATIC diagnostic.cpp files.cpp process.cpp)
lathe_configure_target(lathe_system)

add_library(lathe_tools STATIC command_line.cpp compilation.cpp disassembler.cpp input.cpp
                               input_format.cpp text.cpp)
lathe_configure_target(lathe_tools)
target_link_libraries(lathe_tools PUBLIC lathe_module_compiler lathe_importer lathe_system)
