lathe_add_library(
  x86
  SOURCES abi.cpp backend.cpp costs.cpp inline_asm.cpp machine.cpp runtime_support.cpp
          emit/code_stream.cpp emit/emitter.cpp emit/encoder.cpp emit/expander.cpp emit/frame.cpp
          emit/peepholes.cpp
          legalize/abi.cpp legalize/float.cpp legalize/legality.cpp legalize/vector_arithmetic.cpp
          legalize/vector_intrinsics.cpp legalize/vector_shuffles.cpp legalize/vector_unit.cpp
          select/atomic.cpp select/call.cpp select/condition.cpp select/float.cpp
          select/integer.cpp select/intrinsic.cpp select/matchers.cpp select/memory.cpp
          select/vector.cpp
  USES lathe_isel asmjit::asmjit)
