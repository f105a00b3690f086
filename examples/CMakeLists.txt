# The tests run each of these. The .mir files beside them are for `lathe run`.

function(lathe_add_example name source library)
  add_executable(example-${name} ${ARGN} ${source})
  lathe_configure_target(example-${name})
  target_link_libraries(example-${name} PRIVATE ${library})
endfunction()

lathe_add_example(tutorial tutorial.cpp lathe::lathe)
lathe_add_example(tutorial-c tutorial.c lathe::lathe)
lathe_add_example(language language.cpp lathe::lathe)
lathe_add_example(query query.cpp lathe::lathe)
lathe_add_example(inline-cache inline_cache.cpp lathe::lathe)
lathe_add_example(deoptimise deoptimise.cpp lathe::lathe)

if(LATHE_HAS_LLVM)
  # LLJIT.h is slow to compile, and the test of the installed package builds these two anyway.
  lathe_add_example(orc orc.cpp lathe::orc EXCLUDE_FROM_ALL)
  lathe_add_example(orc-c orc.c lathe::orc EXCLUDE_FROM_ALL)
  # It is only of use with the LLVM of the host's Mesa, but the linters should see it.
  add_library(example-llvmpipe OBJECT EXCLUDE_FROM_ALL llvmpipe_hook.cpp)
  lathe_configure_target(example-llvmpipe)
  target_link_libraries(example-llvmpipe PRIVATE lathe::orc)
endif()
