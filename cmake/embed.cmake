# fairway_embed(TARGET NAME FILE) compiles FILE into TARGET as `const char NAME[]`, NUL-terminated.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${INPUT} hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${hex}")
  file(WRITE ${OUTPUT} "const char ${NAME}[] = {${characters}0};\n")
  return()
endif()

function(fairway_embed target name file)
  get_filename_component(input ${file} ABSOLUTE)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.c)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${output} -DNAME=${name}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${input}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
