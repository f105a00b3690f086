# Checks that the sources of lathe::orc compile against the headers of LLVM 19, in HEADERS. A whole
# build would take minutes, so this makes no code, and reads the slowest headers once.

include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

set(compile ${CXX} -std=c++20 -I${SOURCE} -I${SOURCE}/jit/include -isystem ${HEADERS})
file(WRITE ${WORK}/slow.h "#include <lathe/orc.h>\n#include \"jit/llvm/translate/context.h\"\n")
run(${compile} -x c++-header -fpch-instantiate-templates slow.h -o slow.pch)
file(GLOB_RECURSE sources ${SOURCE}/jit/llvm/*.cpp)
run(${compile} -fsyntax-only -include-pch slow.pch ${sources})
