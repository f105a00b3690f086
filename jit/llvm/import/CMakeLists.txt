lathe_add_library(
  importer
  SOURCES body.cpp calls.cpp documents.cpp importer.cpp inline_asm.cpp intrinsics.cpp
          ir_screening.cpp memory.cpp names.cpp operations.cpp registers.cpp scope.cpp syntax.cpp
  USES lathe_translator lathe_mir lathe_llvm)
