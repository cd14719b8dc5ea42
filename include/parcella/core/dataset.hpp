#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "parcella/core/table.hpp"
#include "parcella/core/values.hpp"

namespace parcella {

/// What the values are, which decides how they are normalised.
enum class ValueKind { automatic, counts, intensities, normalized, embedding, cell_types };
inline std::vector<std::string> choices(ValueKind /*tag*/) {
  return {"auto", "counts", "intensities", "none", "embedding", "cell-types"};
}

/// Cells of one or more samples, in input order.
struct Dataset {
  std::vector<std::string> cell_ids;  ///< Distinct within a sample.
  Categorical samples;                ///< No missing code and no unused level.
  Matrix<double> coordinates;         ///< Cells × 2 or 3, in the input's own unit.
  std::optional<double> um_per_unit;
  /// µm per unit of each sample's input, by the sample's name, where the inputs' units differ.
  std::map<std::string, double> sample_units;

  Values values;
  std::vector<std::string> feature_names;
  /// Empty, or each feature's other name: a gene's symbol beside its id, or the reverse.
  std::vector<std::string> feature_aliases;
  ValueKind kind = ValueKind::automatic;  ///< Set where the source says what it holds.
  std::optional<double> log_base;         ///< Of logged values, where the source states it.
  /// Features that are kept with the data but never clustered on, such as nuclear stains.
  std::vector<std::string> passive_features;

  Table annotations;                                ///< AnnData's `obs`.
  std::map<std::string, Matrix<float>> embeddings;  ///< AnnData's `obsm`, less the coordinates.

  std::size_t size() const { return coordinates.rows(); }
};

/// Throws InputError for parts of unequal length, no cells, coordinates or values that are not
/// finite, cells without a sample, and ids that repeat within a sample. Whatever builds a dataset
/// from a user's input calls this; the methods rely on it.
void validate(const Dataset& dataset);

/// Those cells, in that order. Samples left without cells are dropped.
Dataset take_cells(const Dataset& dataset, std::span<const Index> cells);

}  // namespace parcella
