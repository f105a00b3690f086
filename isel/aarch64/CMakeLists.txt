lathe_add_library(
  aarch64
  SOURCES abi.cpp backend.cpp costs.cpp inline_asm.cpp machine.cpp runtime_support.cpp
          emit/code_stream.cpp emit/emitter.cpp emit/encoder.cpp emit/expand_atomic.cpp
          emit/expander.cpp emit/frame.cpp
          legalize/abi.cpp legalize/legality.cpp legalize/vector_intrinsics.cpp
          legalize/vector_unit.cpp
          select/atomic.cpp select/bits.cpp select/call.cpp select/condition.cpp select/float.cpp
          select/integer.cpp select/intrinsic.cpp select/matchers.cpp select/memory.cpp
          select/vector.cpp select/vector_fusion.cpp
  USES lathe_isel asmjit::asmjit)
