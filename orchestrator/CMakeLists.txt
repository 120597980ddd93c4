file(GLOB sources CONFIGURE_DEPENDS *.c advice/*.c doctor/*.c reference/*.c report/*.c runs/*.c tasks/*.c)
add_executable(fairway ${sources})
target_link_libraries(fairway PRIVATE fairway_core fairway_slurm)
set_target_properties(fairway PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FAIRWAY_BIN_DIR})

fairway_embed(fairway template_report report/page.html)
fairway_embed(fairway template_config templates/fairway.yaml)
fairway_embed(fairway template_visits_ct templates/visits_CT_2023.csv)
fairway_embed(fairway template_visits_ny templates/visits_NY_2024.csv)

fairway_embed(fairway apply_macros apply_macros.sql)
fairway_embed(fairway python_check doctor/python_check.py)
fairway_embed(fairway completion_bash reference/completion.sh)
fairway_embed(fairway completion_zsh reference/completion.zsh)
fairway_embed(fairway manual_overview reference/fairway.1.in)

install(TARGETS fairway DESTINATION bin)
