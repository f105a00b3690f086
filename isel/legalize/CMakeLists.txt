lathe_add_library(
  legalize
  SOURCES calls.cpp cpu_rules.cpp legalizer.cpp libcall.cpp lower.cpp lower_division.cpp
          lower_atomic.cpp lower_float.cpp lower_integer.cpp long_division.cpp
          memory.cpp pieces.cpp rewriter.cpp rules.cpp split.cpp
          vectors.cpp widen.cpp
          vector/constants.cpp vector/legality.cpp vector/pack.cpp vector/pack_across_lanes.cpp
          vector/pack_conversions.cpp vector/packer.cpp vector/unit.cpp vector/unit_arithmetic.cpp
  USES lathe_mir)
