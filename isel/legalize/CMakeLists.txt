lathe_add_library(
  legalize
  SOURCES calls.cpp cpu_rules.cpp legalizer.cpp libcall.cpp lower.cpp lower_division.cpp
          lower_atomic.cpp lower_float.cpp lower_integer.cpp long_division.cpp
          memory.cpp pieces.cpp rewriter.cpp rules.cpp split.cpp
          vectors.cpp widen.cpp
  USES lathe_mir)
