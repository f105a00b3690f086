# The tests that every CPU has. A LINKER and a LAUNCHER are commands, as lists.
include_guard(GLOBAL)

# With a LAUNCHER the target is not this machine's, and the tests' names start with it.
function(lathe_add_text_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "TARGET" "FOLDERS;LINKER;LAUNCHER")
  list(JOIN arg_LINKER " " linker)
  list(JOIN arg_LAUNCHER " " launcher)
  foreach(folder ${arg_FOLDERS})
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
         ${PROJECT_SOURCE_DIR}/${folder}/*.mir ${PROJECT_SOURCE_DIR}/${folder}/*.ll)
    foreach(file ${files})
      file(STRINGS ${PROJECT_SOURCE_DIR}/${file} targets REGEX "^; targets:")
      if(NOT targets)
        set(targets "x86_64 aarch64")
      endif()
      if(NOT targets MATCHES ${arg_TARGET})
        continue()
      endif()
      string(REGEX REPLACE "^tests/" "" name ${file})
      set(command text-test $<TARGET_FILE:lathe> ${linker} ${PROJECT_SOURCE_DIR}/${file})
      if(launcher)
        string(PREPEND name ${arg_TARGET}/)
        list(APPEND command ${arg_TARGET} ${launcher})
      endif()
      add_test(NAME ${name} COMMAND ${command})
      set_tests_properties(${name} PROPERTIES LABELS text TIMEOUT 120)
    endforeach()
  endforeach()
endfunction()

# abi/check_abi.cmake explains the arguments.
function(lathe_add_abi_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TRIPLE" "REFERENCE;LINKER;LAUNCHER")
  add_test(NAME abi/${name}
           COMMAND ${CMAKE_COMMAND} -DLATHE=$<TARGET_FILE:lathe>
                   -DGENERATOR=$<TARGET_FILE:abi-generate>
                   -DVECTOR_GENERATOR=$<TARGET_FILE:abi-generate-vectors>
                   -DCLANG=${LLVM_TOOLS_BINARY_DIR}/clang -DLLC=${LLVM_TOOLS_BINARY_DIR}/llc
                   -DTRIPLE=${arg_TRIPLE}
                   "-DREFERENCE=${arg_REFERENCE}" "-DLINKER=${arg_LINKER}"
                   "-DLAUNCHER=${arg_LAUNCHER}" -DWORK=${PROJECT_BINARY_DIR}/tests/integration/abi/${name}
                   -P ${PROJECT_SOURCE_DIR}/tests/integration/abi/check_abi.cmake)
endfunction()

# cxx/check_cxx.cmake explains the arguments.
function(lathe_add_cxx_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TRIPLE" "LINKER;LAUNCHER")
  add_test(NAME cxx/${name}
           COMMAND ${CMAKE_COMMAND} -DLATHE=$<TARGET_FILE:lathe>
                   -DCLANG=${LLVM_TOOLS_BINARY_DIR}/clang -DTRIPLE=${arg_TRIPLE}
                   "-DLINKER=${arg_LINKER}" "-DLAUNCHER=${arg_LAUNCHER}"
                   -DWORK=${PROJECT_BINARY_DIR}/tests/integration/cxx/${name}
                   -P ${PROJECT_SOURCE_DIR}/tests/integration/cxx/check_cxx.cmake)
  # The program replaces `delete` alone, with `free`.
  set_tests_properties(cxx/${name} PROPERTIES ENVIRONMENT_MODIFICATION
                                              ASAN_OPTIONS=path_list_append:alloc_dealloc_mismatch=0)
endfunction()

# FOLDER/check_FOLDER.cmake explains the arguments.
function(lathe_add_script_test folder target)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LINKER;LAUNCHER")
  add_test(NAME ${folder}/${target}
           COMMAND ${CMAKE_COMMAND} -DLATHE=$<TARGET_FILE:lathe> -DTOOLS=${LLVM_TOOLS_BINARY_DIR}
                   -DCPU=${target} "-DLINKER=${arg_LINKER}" "-DLAUNCHER=${arg_LAUNCHER}"
                   -DWORK=${PROJECT_BINARY_DIR}/tests/${folder}/${target}
                   -P ${PROJECT_SOURCE_DIR}/tests/integration/${folder}/check_${folder}.cmake)
endfunction()
