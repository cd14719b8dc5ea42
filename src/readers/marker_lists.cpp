#include "parcella/readers/marker_lists.hpp"

#include <sstream>

#include "io/text/table_file.hpp"

namespace parcella {

std::vector<MarkerList> read_marker_lists(const std::filesystem::path& file) {
  const TableFile table(file);
  const auto name = table.find({"name", "domain", "structure"});
  const auto marker = table.find({"marker", "markers", "gene", "genes", "feature", "features"});
  if (!name || !marker) {
    throw FileError(file, fmt::format("marker lists need the columns 'name' and 'marker', but the "
                                      "header has {}; correct it",
                                      list_names(table.names())));
  }
  Rows rows = table.read({.columns = {{*name, As::text}, {*marker, As::text}}});
  std::vector<MarkerList> lists;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::string& title = rows.texts(0)[i];
    std::string& markers = rows.texts(1)[i];
    if (title.empty()) {
      throw FileError(file, fmt::format("the row of '{}' has no name; fill it in", markers));
    }
    auto list = std::find_if(lists.begin(), lists.end(), [&](const auto& known) {
      return lower_case(known.name) == lower_case(title);
    });
    if (list == lists.end()) list = lists.insert(list, {title, {}});
    std::replace(markers.begin(), markers.end(), ';', ',');
    std::istringstream fields(markers);
    for (std::string field; std::getline(fields, field, ',');) {
      if (!trim(field).empty()) list->features.emplace_back(trim(field));
    }
  }
  if (lists.empty()) throw FileError(file, "there are no marker lists; add a row for each marker");
  return lists;
}

}  // namespace parcella
