lathe_add_library(
  amdgpu
  SOURCES abi.cpp backend.cpp forms.cpp intrinsics.cpp machine.cpp uniformity_rules.cpp
          wave_flow.cpp
          emit/emitter.cpp emit/encoder.cpp emit/frame.cpp emit/hazards.cpp emit/lister.cpp
          emit/op_writer.cpp emit/prologue.cpp emit/waits.cpp
          legalize/legality.cpp legalize/lower_float.cpp legalize/lower_integer.cpp
          legalize/preparer.cpp
          select/addresses.cpp select/call.cpp select/condition.cpp select/float.cpp
          select/integer.cpp select/intrinsic.cpp select/memory.cpp select/sources.cpp
          select/wide.cpp
  USES lathe_isel lathe_lane_banks)
