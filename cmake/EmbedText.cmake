# pantile_embed_text(TARGET SYMBOL FILE) compiles the text of FILE into TARGET as `const char SYMBOL[]`.

if(CMAKE_SCRIPT_MODE_FILE)
  file(READ "${INPUT}" hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  file(WRITE "${OUTPUT}" "extern const char ${SYMBOL}[];\nconst char ${SYMBOL}[] = {${bytes}0};\n")
  return()
endif()

function(pantile_embed_text target symbol file)
  get_filename_component(input "${file}" ABSOLUTE)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${target}/${symbol}.c")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND ${CMAKE_COMMAND} "-DINPUT=${input}" "-DOUTPUT=${output}" -DSYMBOL=${symbol} -P
            "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS "${input}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
