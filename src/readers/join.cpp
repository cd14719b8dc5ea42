#include <cmath>
#include <set>

#include "core/text_index.hpp"
#include "io/buffer.hpp"
#include "parcella/analysis/frames.hpp"
#include "parcella/core/error.hpp"
#include "readers/cell_table.hpp"

namespace parcella {
namespace {

using Parts = std::vector<Dataset>;

/// Scales fitted to the spot grids of one scanner's slides differ by less than this.
constexpr double kSameUnit = 0.005;

/// Sets the unit of `all`, which has the parts' samples and coordinates.
void join_units(const Parts& parts, Dataset& all, Journal& journal) {
  std::vector<double> units;
  for (const Dataset& part : parts) {
    if (part.um_per_unit) units.push_back(*part.um_per_unit);
  }
  if (units.size() < parts.size()) {
    if (!units.empty()) {
      journal.warn(
          "only some inputs state their unit of length, so none is assumed; give "
          "`um_per_unit`, or a sheet with a column um_per_unit");
    }
    return;
  }
  const auto [least, most] = std::minmax_element(units.begin(), units.end());
  const auto is_converted = [](const Dataset& part) { return !part.sample_units.empty(); };
  if (*most - *least <= kSameUnit * *most &&
      std::none_of(parts.begin(), parts.end(), is_converted)) {
    all.um_per_unit = (*least + *most) / 2;
    return;
  }
  std::map<std::string, double> by_sample;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (Index sample = 0; sample < std::ssize(parts[i].samples.levels); ++sample) {
      const std::string& name = all.samples.levels[by_sample.size()];
      by_sample[name] = units[i] * input_unit(parts[i], sample);
    }
  }
  convert_to_micrometres(all, std::move(by_sample));
  journal.record("coordinates_converted", true,
                 "the inputs' units differ, so lengths are measured in µm; each sample's "
                 "coordinates are written as it has them");
}

/// Samples of different inputs are never one, even under one name.
Categorical join_samples(Parts& parts, const Sources& sources, Journal& journal) {
  std::multiset<std::string> uses;
  for (const Dataset& part : parts)
    uses.insert(part.samples.levels.begin(), part.samples.levels.end());
  Categorical samples;
  Names clashes;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto first = static_cast<Index>(samples.levels.size());
    for (const Index code : parts[i].samples.codes) samples.codes.push_back(first + code);
    for (const std::string& level : parts[i].samples.levels) {
      const bool clashes_with_another = uses.count(level) > 1;
      if (clashes_with_another && !contains(clashes, level)) clashes.push_back(level);
      samples.levels.push_back(clashes_with_another ? fmt::format("{}_{}", sources[i].name, level)
                                                    : level);
    }
  }
  make_distinct(samples.levels);
  if (!clashes.empty()) {
    journal.note(
        fmt::format("sample names that occur in several inputs get the input's name in front: {}",
                    list_names(clashes)));
  }
  return samples;
}

/// Gives a gene the name that `model` has for it, where one of them has it by its other name.
void adopt_names(const Dataset& model, Dataset& part) {
  if (part.feature_names == model.feature_names ||
      (model.feature_aliases.empty() && part.feature_aliases.empty()))
    return;
  const TextIndex names(model.feature_names);
  const TextIndex aliases(model.feature_aliases);
  std::set<std::string> taken(part.feature_names.begin(), part.feature_names.end());
  part.feature_aliases.resize(part.feature_names.size());
  for (std::size_t j = 0; j < part.feature_names.size(); ++j) {
    std::string& name = part.feature_names[j];
    std::string& alias = part.feature_aliases[j];
    if (names.find(name) >= 0) continue;
    Index match = aliases.find(name);
    if (match < 0 && !alias.empty()) match = std::max(names.find(alias), aliases.find(alias));
    if (match < 0 || !taken.insert(model.feature_names[match]).second) continue;
    std::replace(part.passive_features.begin(), part.passive_features.end(), name,
                 model.feature_names[match]);
    alias = std::exchange(name, model.feature_names[match]);
  }
}

/// Those of the first part that has one for each feature.
Names join_aliases(const Parts& parts, const Names& panel) {
  for (const Dataset& part : parts) {
    if (part.feature_aliases.empty()) continue;
    const TextIndex own(part.feature_names);
    Names aliases;
    for (const std::string& name : panel) {
      if (const Index j = own.find(name); j >= 0) aliases.push_back(part.feature_aliases[j]);
    }
    if (aliases.size() == panel.size() && (&part == parts.data() || !contains(aliases, "")))
      return aliases;
  }
  return {};
}

/// The features of all parts, in the first one's order; of cell types, those of any part.
void choose_panel(const Parts& parts, Inspection& joined) {
  Dictionary all;
  std::vector<std::size_t> uses;
  for (const Dataset& part : parts) {
    for (const std::string& name : part.feature_names) {
      const std::size_t code = all.code(name);
      uses.resize(all.levels().size());
      ++uses[code];
    }
  }
  for (std::size_t code = 0; code < uses.size(); ++code) {
    const bool is_kept = uses[code] == parts.size() || joined.dataset.kind == ValueKind::cell_types;
    (is_kept ? joined.dataset.feature_names : joined.unshared_features)
        .push_back(all.levels()[code]);
  }
}

/// Each part's memory is given back as soon as it is copied.
Values join_values(Parts& parts, const Names& panel) {
  const bool is_sparse =
      std::any_of(parts.begin(), parts.end(), [](auto& part) { return part.values.is_sparse(); });
  const TextIndex wanted(panel);
  ValuesBuilder builder(panel.size(), is_sparse);
  for (Dataset& part : parts) {
    Values values = std::exchange(part.values, {});
    if (part.kind == ValueKind::cell_types && values.is_sparse()) {
      std::vector<Index> columns;
      for (const Index column : values.columns)
        columns.push_back(wanted.find(part.feature_names[column]));
      values.columns = std::move(columns);
    } else if (part.feature_names != panel) {
      const TextIndex own(part.feature_names);
      std::vector<Index> columns;
      for (const std::string& name : panel) columns.push_back(own.find(name));
      values = take_columns(values, columns);
    }
    builder.append(values);
  }
  return std::move(builder).finish();
}

template <class T>
bool all_hold(const Parts& parts, const std::string& name) {
  return std::all_of(parts.begin(), parts.end(), [&](const Dataset& part) {
    return std::get_if<T>(part.annotations.find(name)) != nullptr;
  });
}

template <class T>
T concatenate(const Parts& parts, const std::string& name) {
  T all;
  for (const Dataset& part : parts) {
    const T& values = std::get<T>(part.annotations.at(name));
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

std::optional<Column> join_numbers(const Parts& parts, const std::string& name) {
  std::vector<double> numbers;
  for (const Dataset& part : parts) {
    const Column* column = part.annotations.find(name);
    if (column == nullptr) {
      numbers.resize(numbers.size() + part.size(), std::nan(""));
    } else if (const auto* reals = std::get_if<std::vector<double>>(column)) {
      numbers.insert(numbers.end(), reals->begin(), reals->end());
    } else if (const auto* integers = std::get_if<std::vector<std::int64_t>>(column)) {
      const auto is_too_long = [](std::int64_t number) {
        return std::abs(static_cast<double>(number)) > 9e15;
      };
      if (std::any_of(integers->begin(), integers->end(), is_too_long)) return std::nullopt;
      numbers.insert(numbers.end(), integers->begin(), integers->end());
    } else {
      return std::nullopt;
    }
  }
  return numbers;
}

Column join_column(const Parts& parts, const std::string& name) {
  using Integers = std::vector<std::int64_t>;
  if (all_hold<Integers>(parts, name)) return concatenate<Integers>(parts, name);
  if (all_hold<Names>(parts, name)) return concatenate<Names>(parts, name);
  if (auto numbers = join_numbers(parts, name)) return std::move(*numbers);
  Dictionary dictionary;
  std::vector<Index> codes;
  for (const Dataset& part : parts) {
    if (const Column* column = part.annotations.find(name)) {
      const auto* labels = std::get_if<Categorical>(column);
      dictionary.append(labels != nullptr ? *labels : to_categorical(*column), codes);
    } else {
      codes.resize(codes.size() + part.size(), kUnassigned);
    }
  }
  return Categorical{std::move(codes), dictionary.release()};
}

template <class T, class Get>
std::optional<Matrix<T>> stack(const Parts& parts, std::size_t cells, const Get& get) {
  const std::size_t width = get(parts[0])->cols();
  std::vector<T> values;
  values.reserve(cells * width);
  for (const Dataset& part : parts) {
    const Matrix<T>* matrix = get(part);
    if (matrix == nullptr || matrix->cols() != width) return std::nullopt;
    values.insert(values.end(), matrix->flat().begin(), matrix->flat().end());
  }
  return Matrix<T>(cells, width, std::move(values));
}

void join_annotations(Parts& parts, Dataset& all) {
  const auto has_pixels = [](const Dataset& part) {
    return part.embeddings.contains(kPixelPositions);
  };
  if (std::any_of(parts.begin(), parts.end(), has_pixels)) {
    for (Dataset& part : parts)
      part.embeddings.try_emplace(kPixelPositions, part.size(), 2, std::nanf(""));
  }
  for (const Dataset& part : parts) {
    for (const auto& [name, column] : part.annotations) {
      if (all.annotations.find(name) == nullptr)
        all.annotations.set(name, join_column(parts, name));
    }
    for (const std::string& name : part.passive_features) {
      if (contains(all.feature_names, name) && !contains(all.passive_features, name)) {
        all.passive_features.push_back(name);
      }
    }
  }
  for (const auto& entry : parts[0].embeddings) {
    auto stacked = stack<float>(parts, all.size(), [&](const Dataset& part) {
      const auto found = part.embeddings.find(entry.first);
      return found == part.embeddings.end() ? nullptr : &found->second;
    });
    if (stacked) all.embeddings[entry.first] = std::move(*stacked);
  }
}

void join_parts(Parts& parts, const Sources& sources, Inspection& joined, Journal& journal) {
  Dataset& all = joined.dataset;
  for (Dataset& part : parts) {
    if (!part.sample_units.empty()) part.coordinates = input_coordinates(part);
  }
  all.samples = join_samples(parts, sources, journal);
  auto coordinates = stack<double>(parts, all.samples.size(),
                                   [](const Dataset& part) { return &part.coordinates; });
  if (!coordinates)
    fail("some inputs have two coordinates and others three; choose x and y with `coordinates`");
  all.coordinates = std::move(*coordinates);
  join_units(parts, all, journal);
  all.kind = common_kind(parts, sources);
  const auto has_first_base = [&](const Dataset& part) {
    return part.log_base == parts[0].log_base;
  };
  if (std::all_of(parts.begin(), parts.end(), has_first_base)) all.log_base = parts[0].log_base;
  for (std::size_t i = 1; i < parts.size(); ++i) adopt_names(parts[0], parts[i]);
  choose_panel(parts, joined);
  if (all.kind != ValueKind::cell_types) {
    for (Dataset& part : parts) part.kind = all.kind;
  }
  all.feature_aliases = join_aliases(parts, all.feature_names);
  all.values = join_values(parts, all.feature_names);
  all.cell_ids.reserve(all.size());
  for (Dataset& part : parts) {
    Names ids = std::move(part.cell_ids);
    std::move(ids.begin(), ids.end(), std::back_inserter(all.cell_ids));
  }
  join_annotations(parts, all);
  if (joined.unshared_features.empty() || all.feature_names.empty()) return;
  journal.record("unshared_features", joined.unshared_features);
  journal.warn(
      fmt::format("the inputs' panels differ: {} features are shared, and {} are left out: {}",
                  all.feature_names.size(), joined.unshared_features.size(),
                  list_names(joined.unshared_features)));
}

}  // namespace

void join(Parts parts, const Sources& sources, Inspection& joined, Journal& journal) {
  if (parts.size() == 1) {
    joined.dataset = std::move(parts[0]);
  } else {
    join_parts(parts, sources, joined, journal);
  }
  const auto is_guessed = [](const Findings& input) { return input.has_guessed_features; };
  if (joined.dataset.kind == ValueKind::cell_types ||
      !std::all_of(joined.inputs.begin(), joined.inputs.end(), is_guessed))
    return;
  if (const Names names = annotate_with_sample_values(joined.dataset); !names.empty())
    joined.inputs[0].notes.push_back("columns with one value in each sample are annotations: " +
                                     list_names(names, 20));
}

}  // namespace parcella
