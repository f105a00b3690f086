lathe_add_library(
  translator
  SOURCES attributes.cpp body.cpp context.cpp data.cpp debug_info.cpp debug_types.cpp gpu.cpp
          layouts.cpp module_settings.cpp numeric_constants.cpp passing_marks.cpp quote.cpp
          refusals.cpp signatures.cpp symbols.cpp translator.cpp
          instructions/assembled_asm.cpp instructions/atomics.cpp instructions/bfloat.cpp
          instructions/calls.cpp instructions/exposure.cpp instructions/float_environment.cpp
          instructions/inline_asm.cpp instructions/intrinsics.cpp instructions/lane_intrinsics.cpp
          instructions/library.cpp instructions/markers.cpp instructions/memory.cpp
          instructions/operations.cpp instructions/registers.cpp instructions/shuffles.cpp
          instructions/strict_floats.cpp instructions/unwinding.cpp instructions/wide_arithmetic.cpp
  USES lathe_headers lathe_mir lathe_llvm_target lathe_llvm)
