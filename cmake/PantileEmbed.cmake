# pantile_embed(TARGET SYMBOL FILE... [INCLUDE_DIRS DIR...])
#
# Compiles kernel files or bundles, and the files that they include, into TARGET. "SYMBOL.h" declares them as
# `const pnt_file SYMBOL[]`, which goes in pnt_build_options.files. A file keeps its path from the calling folder, or
# from that folder's build tree.
#
# The build runs this file again as a script. It follows every #include that names a file, whatever condition it stands
# under, since the macros are not known until run time.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

function(pantile_embed target symbol)
  cmake_parse_arguments(PARSE_ARGV 2 embed "" "" INCLUDE_DIRS)
  if(NOT symbol MATCHES "^[A-Za-z_][A-Za-z0-9_]*$" OR NOT embed_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: pantile_embed(TARGET SYMBOL FILE... [INCLUDE_DIRS DIR...]), with a C name as SYMBOL")
  endif()
  foreach(file IN LISTS embed_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH file NORMALIZE OUTPUT_VARIABLE real)
    foreach(base "${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
      cmake_path(IS_PREFIX base "${file}" NORMALIZE is_inside)
      if(is_inside)
        cmake_path(RELATIVE_PATH file BASE_DIRECTORY "${base}")
      endif()
    endforeach()
    list(APPEND embed_names "${file}")
    list(APPEND embed_paths "${real}")
  endforeach()

  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/pantile_embed/${target}")
  set(output "${folder}/${symbol}.cpp")
  if(C IN_LIST languages)
    set(output "${folder}/${symbol}.c")
  endif()
  file(CONFIGURE OUTPUT "${folder}/${symbol}.h" @ONLY CONTENT [[
#include <pantile.h>

#ifdef __cplusplus
extern "C" const pnt_file @symbol@[];
#else
extern const pnt_file @symbol@[];
#endif
]])
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DSYMBOL=${symbol}" "-DNAMES=${embed_names}" "-DPATHS=${embed_paths}"
            "-DINCLUDE_DIRS=${embed_INCLUDE_DIRS}" "-DBASE=${CMAKE_CURRENT_SOURCE_DIR}" "-DOUTPUT=${output}" -P
            "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${embed_paths} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPFILE "${output}.d"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  # Adds the files that one includes to NAMES, which has the paths that the program uses, and PATHS, which has the real.
  function(follow_includes name path)
    cmake_path(GET name PARENT_PATH own_name)
    cmake_path(GET path PARENT_PATH own_path)
    file(READ "${path}" text)
    string(REGEX MATCHALL "#[ \t]*include[ \t]*[\"<][^][;\">\n]+" directives "${text}")
    foreach(directive IN LISTS directives)
      string(REGEX MATCH "[^\"<]+$" header "${directive}")
      set(folders ${INCLUDE_DIRS})
      if(directive MATCHES "\"")
        list(PREPEND folders "<beside>")
      endif()
      foreach(folder IN LISTS folders)
        if(folder STREQUAL "<beside>")
          cmake_path(APPEND own_name "${header}" OUTPUT_VARIABLE found_name)
          cmake_path(APPEND own_path "${header}" OUTPUT_VARIABLE found_path)
        else()
          cmake_path(APPEND folder "${header}" OUTPUT_VARIABLE found_name)
          cmake_path(APPEND BASE "${found_name}" OUTPUT_VARIABLE found_path)
        endif()
        if(NOT EXISTS "${found_path}" OR IS_DIRECTORY "${found_path}")
          continue()
        endif()
        cmake_path(NORMAL_PATH found_name)
        if(NOT found_name IN_LIST NAMES)
          list(APPEND NAMES "${found_name}")
          list(APPEND PATHS "${found_path}")
        endif()
        break()
      endforeach()
    endforeach()
    set(NAMES "${NAMES}" PARENT_SCOPE)
    set(PATHS "${PATHS}" PARENT_SCOPE)
  endfunction()

  set(index 0)
  list(LENGTH NAMES count)
  while(index LESS count)
    list(GET NAMES ${index} name)
    list(GET PATHS ${index} path)
    file(READ "${path}" hex HEX)
    # A bundle is whole as it is.
    if(NOT hex MATCHES "^89504e54")
      follow_includes("${name}" "${path}")
    endif()
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND arrays "static const unsigned char file_${index}[] = {${bytes}0};\n")
    string(REGEX REPLACE "([\"\\\\?])" "\\\\\\1" name "${name}")
    string(APPEND rows "  {\"${name}\", file_${index}, sizeof file_${index} - 1},\n")
    math(EXPR index "${index} + 1")
    list(LENGTH NAMES count)
  endwhile()
  file(WRITE "${OUTPUT}" "#include \"${SYMBOL}.h\"\n\n${arrays}\nconst pnt_file ${SYMBOL}[] = {\n${rows}  {NULL, NULL, 0}};\n")

  string(REGEX REPLACE "([ #])" "\\\\\\1" rule "${OUTPUT}:;${PATHS}")
  list(JOIN rule " " rule)
  file(WRITE "${OUTPUT}.d" "${rule}\n")
endif()

cmake_policy(POP)
