add_library(
  lathe_simulator STATIC
  actions/atomic.cpp actions/control.cpp actions/cross_lane.cpp actions/matrix.cpp
  actions/scalar.cpp actions/transfer.cpp actions/vector.cpp
  addressing.cpp driver.cpp driver_object.cpp group.cpp
  lane_pattern.cpp memory.cpp mnemonics.cpp numbers.cpp operation.cpp
  program.cpp rows_float.cpp rows_integer.cpp rows_scalar.cpp scoreboard.cpp simulator.cpp
  statement.cpp vector_instruction.cpp wave.cpp)
lathe_configure_target(lathe_simulator)
# It rounds each step as the simulated instruction does, in whichever mode the wave has chosen.
target_compile_options(lathe_simulator PRIVATE -ffp-contract=off -frounding-math)
target_link_libraries(lathe_simulator PUBLIC lathe_hsa lathe_runtime PRIVATE lathe_llvm)
