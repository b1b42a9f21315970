# symdoctor_room(NAME [USES room...] [LIBRARIES target...])
#
# A static library of src/NAME. It sees the headers of the rooms that it uses and no others, because each room's
# headers are reached through a folder of their own. So an upward #include does not compile.
function(symdoctor_room name)
  cmake_parse_arguments(PARSE_ARGV 1 room "" "" "USES;LIBRARIES")
  set(view ${PROJECT_BINARY_DIR}/rooms/${name}/include)
  file(MAKE_DIRECTORY ${view}/symdoctor)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/symdoctor/${name} ${view}/symdoctor/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(symdoctor_${name} STATIC ${sources})
  target_include_directories(symdoctor_${name} PUBLIC ${view} PRIVATE ${PROJECT_SOURCE_DIR}/src/${name})
  foreach(used IN LISTS room_USES)
    if(NOT TARGET symdoctor_${used})
      message(FATAL_ERROR "room ${name} uses ${used}, which is not declared before it")
    endif()
    target_link_libraries(symdoctor_${name} PUBLIC symdoctor_${used})
  endforeach()
  target_link_libraries(symdoctor_${name} PRIVATE ${room_LIBRARIES})
  set_property(GLOBAL APPEND PROPERTY SYMDOCTOR_ROOMS ${name})
endfunction()
