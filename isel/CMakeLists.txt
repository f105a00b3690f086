add_subdirectory(legalize)

lathe_add_library(isel
  SOURCES block_layout.cpp code_stream.cpp matchers.cpp object_builder.cpp selector.cpp
          stack_area.cpp
          x86/abi.cpp x86/backend.cpp x86/code_stream.cpp x86/emitter.cpp x86/encoder.cpp
          x86/frame.cpp x86/legality.cpp x86/legalize_abi.cpp x86/machine.cpp x86/matchers.cpp
          x86/select_call.cpp x86/select_condition.cpp x86/select_float.cpp x86/select_integer.cpp
          x86/select_memory.cpp
  USES lathe_legalize lathe_regalloc lathe_regbank lathe_runtime asmjit::asmjit)
