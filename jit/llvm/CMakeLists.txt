add_subdirectory(assembler)
add_subdirectory(translate)
add_subdirectory(import)

lathe_add_library(llvm_target SOURCES large_stack.cpp subtarget.cpp target.cpp treatments.cpp
                  USES lathe_mir lathe_runtime lathe_llvm)
lathe_add_library(module_compiler SOURCES module_compiler.cpp reader.cpp target_options.cpp verify.cpp
                  USES lathe_assembler lathe_translator lathe_jit lathe_runtime lathe_llvm)
lathe_add_library(orc SOURCES orc/link_graph.cpp orc/mcjit.cpp orc/orc.cpp orc/orc_compiler.cpp
                              orc/pooled_memory.cpp
                  USES lathe_module_compiler lathe_asmjit_hooks lathe_headers)
lathe_add_library(compile_ir SOURCES compile_ir.cpp
                  USES lathe_module_compiler lathe_asmjit_hooks lathe_headers)
