add_subdirectory(lanes)

lathe_add_library(
  regbank
  SOURCES ambiguity.cpp bank_selector.cpp copy_placer.cpp copy_sites.cpp demands.cpp explanation.cpp
          flow_network.cpp group_cutter.cpp half_splitter.cpp
  USES lathe_mir)
