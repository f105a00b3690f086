# A fuzz target for each parser. tests/long/parsers runs them under libFuzzer. In any build, the
# tests give each what it has ever failed on, which is in found/.

add_library(lathe_parser_entry STATIC compile.cpp entry.cpp)
lathe_configure_target(lathe_parser_entry)
target_link_libraries(lathe_parser_entry PUBLIC lathe_jit lathe_system)
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  target_compile_definitions(lathe_parser_entry PRIVATE LATHE_HAS_LIBFUZZER)
  target_link_options(lathe_parser_entry INTERFACE -fsanitize=fuzzer)
endif()

function(lathe_add_parser_target name)
  add_executable(fuzz-${name} ${name}.cpp)
  lathe_configure_target(fuzz-${name})
  target_link_libraries(fuzz-${name} PRIVATE lathe_parser_entry ${ARGN})
  set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  file(GLOB found CONFIGURE_DEPENDS found/${name}/*)
  if(found)
    add_test(NAME parsers/${name} COMMAND fuzz-${name} ${found})
  endif()
endfunction()

add_library(lathe_text_mutator OBJECT text_mutator.cpp)
lathe_configure_target(lathe_text_mutator)

lathe_add_parser_target(mir_text lathe_text_mutator)
lathe_add_parser_target(llvm_mir lathe_text_mutator lathe_tools)
lathe_add_parser_target(repl lathe_text_mutator lathe_repl)
lathe_add_parser_target(code_object lathe_simulator)
