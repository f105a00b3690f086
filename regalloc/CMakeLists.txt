lathe_add_library(regalloc
  SOURCES allocator.cpp assigner.cpp checker.cpp edge_repair.cpp entry_planner.cpp heuristics.cpp
          liveness.cpp other_banks.cpp parallel_move.cpp register_file.cpp rewriter.cpp spill_slots.cpp
  USES lathe_mir)
