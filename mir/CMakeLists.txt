lathe_add_library(
  mir
  SOURCES analysis/block_frequencies.cpp analysis/block_order.cpp analysis/branch_probabilities.cpp
          analysis/control_flow.cpp analysis/dominance_frontiers.cpp analysis/dominators.cpp
          analysis/loop_forest.cpp
          build/atomic_updates.cpp build/branch_builder.cpp build/builder.cpp
          build/builder_arithmetic.cpp build/builder_conversions.cpp build/function_builder.cpp
          build/phi_inputs.cpp build/variables.cpp
          builtins.cpp debug_info.cpp function.cpp function_copy.cpp inline_asm.cpp
          math_library.cpp module.cpp
          signature_table.cpp type.cpp
          edit/cloner.cpp edit/debug_replay.cpp edit/editor.cpp edit/graph_editor.cpp
          edit/indirect_jumps.cpp edit/phi_carriers.cpp edit/ssa_editor.cpp
          edit/ssa_repair.cpp
          text/debug_lines.cpp text/edge_builder.cpp text/function_scope.cpp text/inst_printer.cpp
          text/lexer.cpp text/module_scope.cpp text/numbers.cpp text/parse_function.cpp
          text/parse_generic.cpp text/parse_module.cpp text/parse_selected.cpp text/phrases.cpp
          text/print_function.cpp text/print_module.cpp text/spelling.cpp
          verifier/banks.cpp verifier/exceptions.cpp verifier/generic.cpp verifier/graph.cpp
          verifier/rows.cpp verifier/selected.cpp verifier/verifier.cpp
  USES lathe_support)
