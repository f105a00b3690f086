# Builds program.cpp and library.cpp with Lathe, joins them in every way that there is, and runs them.
#   LATHE, CLANG   the two commands; clang makes Lathe's IR
#   TRIPLE         the target
#   LINKER         the command that links C++, and LAUNCHER, if set, the one that runs the program
#   WORK           a folder for the files
include(${CMAKE_CURRENT_LIST_DIR}/../run.cmake)

function(expect_pass)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK} OUTPUT_VARIABLE output
                  RESULT_VARIABLE status)
  if(NOT status EQUAL 0 OR NOT output STREQUAL "passed\n")
    message(FATAL_ERROR "${ARGN}: status ${status}, output '${output}'")
  endif()
endfunction()

function(expect_pass_when_linked)
  run(${LINKER} -Wl,--fatal-warnings ${ARGN} -o program)
  expect_pass(${LAUNCHER} ./program)
endfunction()

set(clang ${CLANG} --target=${TRIPLE} -std=c++14 -w -c)
function(compile source name)
  run(${clang} ${ARGN} -emit-llvm ${CMAKE_CURRENT_LIST_DIR}/${source}.cpp -o ${name}.bc)
  run(${LATHE} compile --verify ${name}.bc -o ${name}.o)
endfunction()

file(MAKE_DIRECTORY ${WORK})
# The flags choose the model of thread-local storage.
compile(program dynamic -O2 -fPIC)
compile(program exec -O0 -fPIE)
compile(program naive -O2 -fPIC -Xclang -disable-llvm-passes)
compile(library library -O2 -fPIC)
run(${clang} -O2 -fPIC ${CMAKE_CURRENT_LIST_DIR}/library.cpp -o reference.o)
run(${LINKER} -shared library.o -o liblibrary.so)

expect_pass_when_linked(-pie dynamic.o reference.o)
expect_pass_when_linked(-pie naive.o reference.o)
expect_pass_when_linked(-static reference.o dynamic.o)
expect_pass_when_linked(-pie exec.o library.o)
expect_pass_when_linked(-pie exec.o ./liblibrary.so)
if(LAUNCHER)
  return()
endif()

expect_pass(${LATHE} run exec.bc library.bc)
foreach(stage translate legalize regbank select regalloc)
  run(${LATHE} compile --stop-after ${stage} dynamic.bc -o ${stage}.mir)
  run(${LATHE} compile --stop-after ${stage} ${stage}.mir -o copy.mir)
  run(${CMAKE_COMMAND} -E compare_files ${stage}.mir copy.mir)
  expect_pass(${LATHE} run ${stage}.mir library.bc)
endforeach()
