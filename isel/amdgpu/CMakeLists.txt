lathe_add_library(
  amdgpu
  SOURCES abi.cpp backend.cpp forms.cpp generation.cpp intrinsics.cpp load_scheduler.cpp
          machine.cpp uniformity_rules.cpp wave_flow.cpp
          emit/dependencies.cpp emit/emitter.cpp emit/encoder.cpp emit/entry_point.cpp
          emit/frame.cpp emit/lister.cpp emit/op_writer.cpp emit/prologue.cpp emit/wait_states.cpp
          emit/waits.cpp
          legalize/access_merger.cpp legalize/atomics.cpp legalize/buffer_pointers.cpp
          legalize/legality.cpp legalize/lower_float.cpp legalize/lower_integer.cpp
          legalize/lower_packed.cpp legalize/lower_power.cpp legalize/offset_splitter.cpp
          legalize/preparer.cpp legalize/remainder.cpp legalize/rewrite_intrinsic.cpp
          legalize/vector_phis.cpp legalize/waterfall.cpp
          select/addresses.cpp select/atomic.cpp select/call.cpp select/condition.cpp
          select/float.cpp select/integer.cpp select/intrinsic.cpp select/matrix.cpp
          select/memory.cpp select/packed.cpp select/sources.cpp select/tuples.cpp select/wide.cpp
  USES lathe_isel lathe_lane_banks)
