# Puts the report's page, with its style sheet and scripts inside, into the library as a string.
# The build runs this file as a script whenever one of those files changes.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(page_folder ${PROJECT_SOURCE_DIR}/src/report/page)
  set(page_source ${PROJECT_BINARY_DIR}/generated/report_page.cpp)
  file(GLOB page_files CONFIGURE_DEPENDS ${page_folder}/*)
  add_custom_command(
    OUTPUT ${page_source}
    COMMAND ${CMAKE_COMMAND} -Dpage_folder=${page_folder} -Dpage_source=${page_source} -P
            ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_FILE}
    VERBATIM)
  target_sources(parcella PRIVATE ${page_source})
  return()
endif()

file(READ ${page_folder}/page.html page)
file(GLOB parts RELATIVE ${page_folder} ${page_folder}/*.css ${page_folder}/*.js)
foreach(part IN LISTS parts)
  file(READ ${page_folder}/${part} text)
  string(REPLACE "<link rel=\"stylesheet\" href=\"${part}\">" "<style>\n${text}</style>" page "${page}")
  string(REPLACE "<script src=\"${part}\"></script>" "<script>\n${text}</script>" page "${page}")
endforeach()
file(WRITE ${page_source}
     "#include \"report/page.hpp\"\n\n"
     "const std::string_view parcella::kReportPage = R\"page(${page})page\";\n")
