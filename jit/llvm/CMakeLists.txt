if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/translate/CMakeLists.txt)
  add_subdirectory(translate)
endif()
