lathe_add_library(assembler SOURCES assembler.cpp object_reader.cpp template.cpp
                  USES lathe_isel lathe_llvm_target lathe_llvm)
