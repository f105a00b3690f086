lathe_add_library(mir SOURCES debug_info.cpp function.cpp inline_asm.cpp math_library.cpp
                      module.cpp signature_table.cpp type.cpp
                  USES lathe_support)
target_sources(lathe_mir PRIVATE text/inst_printer.cpp text/numbers.cpp text/print_function.cpp
                                 text/print_module.cpp text/spelling.cpp)
target_sources(
  lathe_mir
  PRIVATE block_frequencies.cpp block_order.cpp branch_probabilities.cpp builder.cpp
          builder_arithmetic.cpp builder_conversions.cpp control_flow.cpp dominance_frontiers.cpp
          dominators.cpp function_builder.cpp indirect_jumps.cpp loop_forest.cpp phi_carriers.cpp
          phi_inputs.cpp ssa_repair.cpp atomic_updates.cpp branch_builder.cpp editor.cpp ssa_editor.cpp variables.cpp)
target_sources(lathe_mir PRIVATE verifier/banks.cpp verifier/exceptions.cpp verifier/generic.cpp verifier/graph.cpp
                                 verifier/rows.cpp verifier/selected.cpp verifier/verifier.cpp)
target_sources(
  lathe_mir
  PRIVATE text/debug_lines.cpp text/edge_builder.cpp text/function_scope.cpp text/lexer.cpp text/module_scope.cpp
          text/parse_function.cpp text/parse_generic.cpp text/parse_module.cpp
          text/parse_selected.cpp text/phrases.cpp)
