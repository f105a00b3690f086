add_library(
  lathe_simulator STATIC
  action_atomic.cpp action_control.cpp action_cross_lane.cpp action_matrix.cpp action_scalar.cpp
  action_transfer.cpp action_vector.cpp addressing.cpp driver.cpp driver_object.cpp group.cpp
  lane_pattern.cpp memory.cpp mnemonics.cpp numbers.cpp operation.cpp
  program.cpp rows_float.cpp rows_integer.cpp rows_scalar.cpp scoreboard.cpp simulator.cpp
  statement.cpp vector_instruction.cpp wave.cpp)
lathe_configure_target(lathe_simulator)
# It rounds each step as the simulated instruction does, in whichever mode the wave has chosen.
target_compile_options(lathe_simulator PRIVATE -ffp-contract=off -frounding-math)
target_link_libraries(lathe_simulator PUBLIC lathe_hsa lathe_runtime PRIVATE lathe_llvm)
