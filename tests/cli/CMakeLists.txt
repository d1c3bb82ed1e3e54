evinet_test(cli)
add_dependencies(test_cli evinet_cli)
target_compile_definitions(test_cli PRIVATE EVINET_PROGRAM="$<TARGET_FILE:evinet_cli>")
