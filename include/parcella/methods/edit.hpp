#pragma once

#include "parcella/methods/marks.hpp"
#include "parcella/methods/result.hpp"

namespace parcella {

/// The column of a result that holds all marks so far.
inline constexpr const char* kMarkedColumn = "domain_marked";
inline constexpr const char* kEditsTable = "edits";

/// The result at the level of `marks`, with their names and colours, and with each marked cell in
/// its mark's domain at confidence 1. Every other cell keeps its label, every domain its colour
/// (see `colors_of`), and no empty domain is left. The table "edits" (action, domain, value,
/// n_cells) lists what was done, after the result's earlier edits.
DomainResult edit_domains(const Dataset& dataset, const DomainResult& result, const Marks& marks,
                          Journal& journal);

/// Adds a row to that table.
void log_edit(DomainResult& result, const char* action, const std::string& domain,
              const std::string& value, std::size_t cells);

}  // namespace parcella
