add_executable(lathe-latency latency.cpp)
lathe_configure_target(lathe-latency)
target_link_libraries(lathe-latency PRIVATE lathe::orc)
