#pragma once

#include "parcella/store/result_folder.hpp"
#include "store/run_json.hpp"

// Users sort, edit and replace the files of a result folder. What they did is followed or refused.
namespace parcella {

/// Whether there is a cells.csv that may not be as Parcella wrote it.
bool has_other_cells_file(const std::filesystem::path& folder, const ResultContents& contents);

Table read_cells_file(const std::filesystem::path& folder);

/// The rows of cells.csv in the dataset's order. Throws InputError unless they are its cells, in
/// their places. `source` names where the dataset is from. The order may differ only if
/// `is_changed`: else it is the source that has changed.
Table in_order_of(const Dataset& dataset, Table cells, bool is_changed, std::string_view source);

/// Whether cells.csv or result.h5ad has other domains than the run wrote, or another order.
bool has_changed_labels(const std::filesystem::path& folder);

/// Copies result.h5ad from the folder `earlier`, with `result` in place of the one that it has.
void amend_result_h5ad(const std::filesystem::path& earlier, const std::filesystem::path& folder,
                       const DomainResult& result, Journal& journal);

}  // namespace parcella
