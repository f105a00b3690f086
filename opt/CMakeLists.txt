lathe_add_library(
  opt
  SOURCES dead_code.cpp expand_atomics.cpp expand_bulk_memory.cpp expand_huge_integers.cpp
          expand_loops.cpp lower_switches.cpp promote_slots.cpp slot_liveness.cpp
          stack_colouring.cpp switch_tree.cpp
  USES lathe_mir)
