lathe_add_library(
  translator
  SOURCES assembled_asm.cpp debug_info.cpp debug_types.cpp markers.cpp
          atomics.cpp attributes.cpp bfloat.cpp float_environment.cpp library.cpp
          body.cpp calls.cpp context.cpp data.cpp gpu.cpp inline_asm.cpp intrinsics.cpp
          lane_intrinsics.cpp layouts.cpp memory.cpp operations.cpp quote.cpp signatures.cpp
          numeric_constants.cpp passing_marks.cpp strict_floats.cpp
          exposure.cpp module_settings.cpp refusals.cpp symbols.cpp translator.cpp unwinding.cpp
  USES lathe_mir lathe_llvm_target lathe_llvm)
