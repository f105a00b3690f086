add_executable(lathe-growth ../peak_memory.cpp main.cpp optimizer_shapes.cpp shapes.cpp)
lathe_configure_target(lathe-growth)
target_link_libraries(lathe-growth PRIVATE lathe_tools)
