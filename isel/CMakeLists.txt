add_subdirectory(legalize)

lathe_add_library(isel
  SOURCES annotator.cpp object_assembly.cpp select_asm.cpp select_stack_maps.cpp stack_colouring.cpp
          debug/dwarf_writer.cpp debug/entries.cpp debug/variable_ranges.cpp
          aarch64/inline_asm.cpp x86/inline_asm.cpp
          block_layout.cpp code_stream.cpp exception_table.cpp matchers.cpp slot_liveness.cpp
          compiled_function.cpp object_builder.cpp object_functions.cpp selector.cpp stack_area.cpp
          restrictions.cpp section_chooser.cpp stack_protector.cpp
          aarch64/abi.cpp aarch64/backend.cpp aarch64/code_stream.cpp aarch64/emitter.cpp
          aarch64/encoder.cpp aarch64/expand_atomic.cpp aarch64/expander.cpp aarch64/frame.cpp
          aarch64/legality.cpp aarch64/legalize_abi.cpp aarch64/machine.cpp aarch64/matchers.cpp
          aarch64/runtime_support.cpp
          aarch64/select_atomic.cpp aarch64/select_bits.cpp
          aarch64/select_call.cpp aarch64/select_condition.cpp aarch64/select_float.cpp
          aarch64/select_integer.cpp aarch64/select_intrinsic.cpp aarch64/select_memory.cpp
          aarch64/select_vector.cpp aarch64/vector_unit.cpp
          x86/abi.cpp x86/backend.cpp x86/code_stream.cpp x86/emitter.cpp x86/encoder.cpp
          x86/expander.cpp x86/frame.cpp x86/legality.cpp x86/legalize_abi.cpp
          x86/legalize_float.cpp x86/machine.cpp x86/matchers.cpp
          x86/runtime_support.cpp
          x86/select_atomic.cpp x86/select_call.cpp x86/select_condition.cpp x86/select_float.cpp
          x86/select_integer.cpp x86/select_intrinsic.cpp x86/select_memory.cpp
          x86/select_vector.cpp x86/vector_arithmetic.cpp x86/vector_intrinsics.cpp
          x86/vector_shuffles.cpp x86/vector_unit.cpp
  USES lathe_opt lathe_legalize lathe_regalloc lathe_regbank lathe_runtime asmjit::asmjit)

add_subdirectory(amdgpu)
