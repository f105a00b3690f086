lathe_add_library(
  opt
  SOURCES combine_floats.cpp dead_code.cpp expand_atomics.cpp expand_bulk_memory.cpp
          expand_huge_integers.cpp expand_loops.cpp lower_resumes.cpp lower_switches.cpp
          module_facts.cpp optimizer.cpp promote_slots.cpp slot_liveness.cpp stack_colouring.cpp
          switch_tree.cpp
          cfg/idle_cleanups.cpp cfg/if_conversion.cpp cfg/jump_threading.cpp cfg/simplify_cfg.cpp
          inline/inline_cost.cpp inline/inliner.cpp
          loops/evolutions.cpp loops/hoist_invariants.cpp loops/inductions.cpp
          loops/loop_accesses.cpp loops/loop_nest.cpp loops/promote_memory.cpp
          loops/reduce_strength.cpp loops/restructure.cpp loops/widen_inductions.cpp
          memory/alias_analysis.cpp memory/available_values.cpp memory/constant_data.cpp
          memory/split_aggregates.cpp
          simplify/fold_arithmetic.cpp simplify/fold_compares.cpp simplify/fold_floats.cpp
          simplify/folder.cpp simplify/known_bits.cpp simplify/known_conditions.cpp
          simplify/simplify.cpp simplify/simplify_memory.cpp simplify/value_table.cpp
          vectorize/plan.cpp vectorize/vectorize.cpp
  USES lathe_mir)
