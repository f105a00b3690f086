# Builds calls.c with Lathe and with another compiler, links the two halves and runs the program.
#   LATHE, CLANG   the two commands; clang makes Lathe's IR
#   TRIPLE         the convention under test
#   REFERENCE      the command that compiles the other half
#   LINKER         the command that links, and LAUNCHER, if set, the one that runs the program
#   WORK           a folder for the files
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(source ${CMAKE_CURRENT_LIST_DIR}/calls.c)
set(flags -fPIC -ffp-contract=off -ffreestanding -fno-stack-protector -w)
file(MAKE_DIRECTORY ${WORK})
run(${REFERENCE} ${flags} -O1 -DREFERENCE -c ${source} -o reference.o)
foreach(level -O0 -O2)
  run(${CLANG} --target=${TRIPLE} ${flags} ${level} -emit-llvm -c ${source} -o calls.bc)
  run(${LATHE} compile --verify calls.bc -o lathe.o)
  run(${LINKER} reference.o lathe.o -o calls)
  run(${LAUNCHER} ./calls)
endforeach()
