lathe_add_library(
  amdgpu
  SOURCES abi.cpp addresses.cpp backend.cpp emitter.cpp encoder.cpp forms.cpp frame.cpp hazards.cpp
          intrinsics.cpp legality.cpp lister.cpp lower_float.cpp lower_integer.cpp
          machine.cpp op_writer.cpp preparer.cpp prologue.cpp select_call.cpp
          select_condition.cpp select_float.cpp select_integer.cpp select_intrinsic.cpp
          select_memory.cpp select_wide.cpp sources.cpp uniformity_rules.cpp waits.cpp
          wave_flow.cpp
  USES lathe_isel lathe_lane_banks)
