add_subdirectory(legalize)

lathe_add_library(
  isel
  SOURCES backend.cpp compiled_function.cpp restrictions.cpp stack_protector.cpp
          emit/annotator.cpp emit/block_layout.cpp emit/code_stream.cpp emit/equal_code.cpp
          emit/exception_table.cpp
          emit/object_assembly.cpp emit/object_builder.cpp emit/object_functions.cpp
          emit/section_chooser.cpp emit/stack_area.cpp emit/tail_merging.cpp
          emit/debug/dwarf_writer.cpp emit/debug/entries.cpp emit/debug/variable_ranges.cpp
          select/inline_asm.cpp select/matchers.cpp select/selector.cpp
          select/selector_queries.cpp select/stack_maps.cpp
  USES lathe_opt lathe_legalize lathe_regalloc lathe_regbank lathe_runtime)

add_subdirectory(x86)
add_subdirectory(aarch64)
add_subdirectory(amdgpu)
