lathe_add_library(lane_banks SOURCES lane_banks.cpp uniformity.cpp wave_schedule.cpp USES lathe_mir)
