# What clients link: lathe::lathe, lathe::c, lathe::orc and lathe::ir. Each is one file made of the
# objects of the folders' libraries, which thus stay free to change.

# Sets `result` to the given libraries of lathe_add_library, and all others that they use.
function(lathe_libraries_under result)
  set(found)
  set(pending ${ARGN})
  while(pending)
    list(POP_FRONT pending library)
    if(NOT TARGET ${library} OR library IN_LIST found)
      continue()
    endif()
    get_target_property(type ${library} TYPE)
    if(library MATCHES "^lathe_" AND type STREQUAL "STATIC_LIBRARY")
      list(APPEND found ${library})
      get_target_property(uses ${library} LINK_LIBRARIES)
      if(uses)
        list(APPEND pending ${uses})
      endif()
    endif()
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# lathe_add_bundle(NAME STATIC|SHARED FILE library...) makes the target lathe::NAME.
function(lathe_add_bundle name type file)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  set(target lathe_bundle_${name})
  add_library(${target} ${type} ${objects})
  add_library(lathe::${name} ALIAS ${target})
  add_dependencies(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME ${file}
                                             LINKER_LANGUAGE CXX)
  target_include_directories(
    ${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/jit/include>
                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

# The same for a shared library, which exports what the version script `exports` lists.
function(lathe_add_shared_bundle name file exports)
  set(target lathe_bundle_${name})
  lathe_add_bundle(${name} SHARED ${file} ${ARGN})
  target_link_libraries(${target} PRIVATE asmjit::asmjit ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE
                      LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${exports})
  # A sanitizer's runtime is in the program.
  if(NOT LATHE_IS_SANITIZED)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR})
endfunction()

lathe_libraries_under(core_libraries lathe_api lathe_hsa)
lathe_add_bundle(lathe STATIC lathe ${core_libraries})
# A client that is all C is linked by the C compiler, which adds no C++ library by itself.
target_link_libraries(lathe_bundle_lathe PRIVATE asmjit::asmjit ${CMAKE_DL_LIBS} stdc++ m)
# A project that has not enabled C++ cannot be asked for a standard of it.
target_compile_features(lathe_bundle_lathe INTERFACE $<BUILD_INTERFACE:cxx_std_17>)

# For languages that load a library and call C.
lathe_add_shared_bundle(c lathe-c exports.map ${core_libraries})
set(bundles lathe_bundle_lathe lathe_bundle_c)

if(LATHE_HAS_LLVM)
  lathe_libraries_under(orc_libraries lathe_orc)
  list(REMOVE_ITEM orc_libraries ${core_libraries})
  lathe_add_bundle(orc STATIC lathe-orc ${orc_libraries})
  target_include_directories(lathe_bundle_orc SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
  target_link_libraries(lathe_bundle_orc PUBLIC lathe_bundle_lathe ${llvm_library})

  # For hosts with an LLVM of their own. It keeps its compilers for good, so it is never unloaded.
  lathe_libraries_under(ir_libraries lathe_compile_ir)
  lathe_add_shared_bundle(ir lathe-ir exports_ir.map ${ir_libraries})
  target_link_libraries(lathe_bundle_ir PRIVATE ${llvm_library})
  target_link_options(lathe_bundle_ir PRIVATE LINKER:-z,nodelete)
  set_target_properties(lathe_bundle_ir PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  list(APPEND bundles lathe_bundle_orc lathe_bundle_ir)
endif()
