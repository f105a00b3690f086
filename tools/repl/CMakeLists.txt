find_path(LATHE_LIBEDIT_INCLUDE_DIR histedit.h REQUIRED)
find_library(LATHE_LIBEDIT edit REQUIRED)

add_library(
  lathe_repl STATIC
  call.cpp checkpoints.cpp commands.cpp console.cpp entry.cpp interface.cpp interpreter.cpp
  interrupts.cpp line_source.cpp live_code.cpp repl.cpp scope.cpp workspace.cpp)
lathe_configure_target(lathe_repl)
target_include_directories(lathe_repl SYSTEM PRIVATE ${LATHE_LIBEDIT_INCLUDE_DIR})
target_link_libraries(lathe_repl PUBLIC lathe_view PRIVATE ${LATHE_LIBEDIT})
