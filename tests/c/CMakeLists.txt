# A C99 program, which sees only what libevinet exports.
enable_language(C)
add_executable(test_c api.c)
target_link_libraries(test_c PRIVATE evinet m)
target_compile_options(test_c PRIVATE -Wall -Wextra -pedantic -Werror)
set_target_properties(test_c PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF UNITY_BUILD OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
foreach(case numbers classes files suggestions monitor bad_arguments bad_options)
  add_test(NAME C.${case} COMMAND test_c ${case} ${PROJECT_SOURCE_DIR}/tests/model/fixtures)
  set_tests_properties(C.${case} PROPERTIES LABELS c)
endforeach()
