lathe_add_library(
  regbank
  SOURCES ambiguity.cpp bank_selector.cpp copy_placer.cpp demands.cpp half_splitter.cpp
  USES lathe_mir)
