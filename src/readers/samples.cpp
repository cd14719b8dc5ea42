#include "readers/samples.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "core/text_index.hpp"
#include "io/buffer.hpp"
#include "methods/stacking.hpp"
#include "parcella/core/parallel.hpp"

namespace parcella {
namespace {

/// Groups with such a name are samples even where they lie apart.
bool names_samples(const std::string& column) {
  return matches_any(fold(column), {"sample", "sampleid", "samplename", "library", "libraryid",
                                    "image", "imageid", "imagename", "section", "sectionid",
                                    "slice", "sliceid", "slide", "slideid", "origident"});
}

/// Groups with such a name are samples where they pass through each other.
bool names_acquisitions(const std::string& column) {
  return names_samples(column) ||
         matches_any(fold(column), {"fov", "fovid", "fovname", "roi", "roiid", "core", "coreid",
                                    "region", "regionid", "tile", "patient", "patientid", "donor",
                                    "donorid", "imagenumber"});
}

bool names_depths(const std::string& column) {
  return matches_any(fold(column),
                     {"z", "zplane", "zslice", "zindex", "zstack", "plane", "globalz"});
}

/// Numbers the distinct keys of the rows in order of appearance.
template <class KeyOf>
std::vector<Index> number_keys(std::span<const Index> rows, std::size_t most, const KeyOf& key_of) {
  std::unordered_map<decltype(key_of(0)), Index> codes;
  std::vector<Index> groups(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto key = key_of(rows[i]);
    groups[i] = i > 0 && key == key_of(rows[i - 1])
                    ? groups[i - 1]
                    : codes.try_emplace(key, codes.size()).first->second;
    if (codes.size() > most) return {};
  }
  return groups;
}

/// Missing numbers are one group.
std::int64_t key_of_number(double number) {
  return std::isnan(number) ? -1 : std::bit_cast<std::int64_t>(number + 0.0);
}

Grouping grouping_by(const Column& column) {
  return [&column](std::span<const Index> rows, std::size_t most) {
    return std::visit(
        [&]<class T>(const T& values) {
          return number_keys(rows, most, [&](Index row) {
            if constexpr (std::is_same_v<T, Categorical>) {
              return std::int64_t{values.codes[row]};
            } else if constexpr (std::is_same_v<T, Names>) {
              return std::string_view(values[row]);
            } else if constexpr (std::is_same_v<T, std::vector<double>>) {
              return key_of_number(values[row]);
            } else {
              return values[row];
            }
          });
        },
        column);
  };
}

bool has_few_groups(const Grouping& grouping, std::size_t rows) {
  constexpr std::size_t kProbedRows = 4096;
  std::vector<Index> probed(std::min(rows, kProbedRows));
  for (std::size_t i = 0; i < probed.size(); ++i)
    probed[i] = static_cast<Index>(i * rows / probed.size());
  return !grouping(probed, probed.size() * 9 / 10).empty();
}

bool varies(const Grouping& grouping, std::span<const Index> rows) {
  return grouping(rows, 1).empty();
}

struct Candidate {
  std::string name;
  Grouping grouping;
  bool is_feature = false;  ///< A table's numeric column that was taken for a marker.
  bool is_used = false;     ///< It has told sections apart in some other part of the input.
};

/// Cells that no column is yet known to divide, and the candidates that set them apart.
struct Part {
  std::vector<Index> rows;
  std::vector<std::size_t> divided_by;
};

class SampleSearch {
 public:
  SampleSearch(Dataset& dataset, Input& input, bool has_sample_column)
      : dataset_(dataset), input_(input), has_sample_column_(has_sample_column) {
    for (const auto& [name, column] : dataset.annotations) {
      if (name != input.cell_type_column() && could_name_samples(column))
        candidates_.push_back({name, grouping_by(column)});
    }
    if (input.format.starts_with("table") && input.options.markers.empty()) add_features();
    std::ranges::sort(candidates_, {}, &Candidate::name);
  }

  void run() {
    if (candidates_.empty()) return;
    std::vector<Part> parts;
    for (auto& rows : rows_by_level(dataset_.samples)) parts.push_back({std::move(rows)});
    const std::size_t before = parts.size();
    parts = divide_all(std::move(parts));
    if (parts.size() == before) return;
    // What divides one sample is expected of the others, however small they are.
    for (const Part& part : parts) {
      for (const std::size_t used : part.divided_by) candidates_[used].is_used = true;
    }
    name_samples(divide_all(std::move(parts), true));
  }

 private:
  void add_features() {
    const Values& values = dataset_.values;
    for (std::size_t j = 0; j < values.cols && !values.is_sparse(); ++j) {
      const Grouping grouping = [&values, j](std::span<const Index> rows, std::size_t most) {
        return number_keys(rows, most, [&](Index row) {
          return key_of_number(values.data[row * values.cols + j]);
        });
      };
      if (has_few_groups(grouping, values.rows))
        candidates_.push_back({dataset_.feature_names[j], grouping, true});
    }
  }

  std::vector<Part> divide_all(std::vector<Part> parts, bool only_used = false) const {
    std::vector<std::vector<Part>> divided(parts.size());
    parallel_for(parts.size(), [&](std::size_t i) {
      const auto columns = find_dividers(parts[i], only_used);
      if (columns.empty()) return divided[i].push_back(std::move(parts[i]));
      Grouping grouping = candidates_[columns[0]].grouping;
      if (columns.size() > 1) grouping = crossed(grouping, candidates_[columns[1]].grouping);
      const auto groups = grouping(parts[i].rows, parts[i].rows.size());
      Part pattern{{}, parts[i].divided_by};
      pattern.divided_by.insert(pattern.divided_by.end(), columns.begin(), columns.end());
      std::vector<Part> pieces(*std::max_element(groups.begin(), groups.end()) + 1, pattern);
      for (std::size_t at = 0; at < groups.size(); ++at)
        pieces[groups[at]].rows.push_back(parts[i].rows[at]);
      divided[i] = divide_all(std::move(pieces), only_used);
    });
    parts.clear();
    for (auto& pieces : divided) std::ranges::move(pieces, std::back_inserter(parts));
    return parts;
  }

  /// Ids that start again in each group.
  bool makes_ids_distinct(const Grouping& grouping, std::span<const Index> rows) const {
    const Grouping ids = [this](std::span<const Index> cells, std::size_t most) {
      return number_keys(cells, most,
                         [&](Index row) { return std::string_view(dataset_.cell_ids[row]); });
    };
    return crossed(grouping, ids)(rows, rows.size() - 1).empty();
  }

  /// None, one or two candidates.
  std::vector<std::size_t> find_dividers(const Part& part, bool only_used) const {
    std::vector<std::size_t> varying;
    for (std::size_t i = 0; i < candidates_.size(); ++i) {
      if ((!only_used || candidates_[i].is_used) && varies(candidates_[i].grouping, part.rows))
        varying.push_back(i);
    }
    if (varying.empty()) return {};
    const Overlay overlay(dataset_, part.rows);
    const bool have_repeated_ids =
        TextIndex(take(dataset_.cell_ids, part.rows)).repeated() != nullptr;
    std::vector<std::pair<std::vector<std::size_t>, Overlay::Evidence>> stacked;
    std::vector<std::size_t> mixed;
    std::vector<std::size_t> tiles;
    for (const std::size_t i : varying) {
      const Candidate& column = candidates_[i];
      const bool expect = column.is_used || names_acquisitions(column.name) ||
                          (have_repeated_ids && !column.is_feature &&
                           makes_ids_distinct(column.grouping, part.rows));
      auto evidence = overlay.weigh(column.grouping, expect);
      // The focal planes of one section show the same tissue.
      if (names_depths(column.name)) {
        const auto likeness = overlay.likeness(column.grouping);
        if (!likeness.is_greater_within || 2 * likeness.across > likeness.within) continue;
      }
      if (evidence.strength > 0 && names_samples(column.name)) evidence.strength += 1;
      if (evidence.strength > 0) stacked.push_back({{i}, evidence});
      if (evidence.groups > 1 && !evidence.are_unmixed && !column.is_feature) mixed.push_back(i);
      if (evidence.are_areas) tiles.push_back(i);
    }
    // Numbers that start again in each field of view keep their cells apart too.
    std::erase_if(stacked, [&](const auto& entry) {
      return std::ranges::any_of(tiles, [&](std::size_t tile) {
        const Grouping both =
            crossed(candidates_[entry.first[0]].grouping, candidates_[tile].grouping);
        return both(part.rows, part.rows.size() * 9 / 10).empty();
      });
    });
    // Of many slides with many fields each, neither column alone removes much of the stack.
    if (stacked.empty() && mixed.size() <= kMostCrossed) {
      for (std::size_t a = 0; a < mixed.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) {
          const auto evidence = overlay.weigh(
              crossed(candidates_[mixed[a]].grouping, candidates_[mixed[b]].grouping));
          if (evidence.strength > 1) stacked.push_back({{mixed[b], mixed[a]}, evidence});
        }
      }
    }
    return stacked.empty() ? find_apart(overlay, varying, part) : choose(stacked);
  }

  /// Groups that lie apart are samples if their name says so, or if they resemble each other,
  /// unlike two kinds of tissue. Scattered fields of view are still one slide. The finest are
  /// taken.
  std::vector<std::size_t> find_apart(const Overlay& overlay,
                                      const std::vector<std::size_t>& varying,
                                      const Part& part) const {
    const bool is_open = !has_sample_column_ && part.divided_by.empty() &&
                         !matches_any(input_.format, {"cosmx", "merscope"});
    std::vector<std::size_t> found;
    std::pair<bool, std::size_t> best{false, 0};
    for (const std::size_t i : varying) {
      const Candidate& column = candidates_[i];
      const bool is_named = column.is_used || names_samples(column.name);
      if (!column.is_used &&
          (!is_open || matches_any(fold(column.name), {"*fov*", "*tile*", "*field*"})))
        continue;
      const auto evidence = overlay.weigh(column.grouping);
      if (std::pair(is_named, evidence.groups) <= best || !evidence.are_separate) continue;
      const auto likeness = is_named ? Overlay::Likeness() : overlay.likeness(column.grouping);
      if ((is_named || likeness.between < likeness.within) &&
          overlay.arrange(column.grouping) == Arrangement::apart) {
        found = {i};
        best = {is_named, evidence.groups};
      }
    }
    return found;
  }

  /// The coarsest of those with about the best evidence: the slide, not its fields of view.
  static std::vector<std::size_t> choose(
      const std::vector<std::pair<std::vector<std::size_t>, Overlay::Evidence>>& stacked) {
    double strongest = 0;
    for (const auto& [columns, evidence] : stacked)
      strongest = std::max(strongest, evidence.strength);
    return std::ranges::min(stacked, {},
                            [&](const auto& entry) {
                              const Overlay::Evidence& evidence = entry.second;
                              return std::tuple(evidence.strength < 0.8 * strongest,
                                                evidence.groups, -evidence.strength);
                            })
        .first;
  }

  Column column_of(const Candidate& candidate) const {
    if (!candidate.is_feature) return dataset_.annotations.at(candidate.name);
    const Names& names = dataset_.feature_names;
    const std::size_t j = std::ranges::find(names, candidate.name) - names.begin();
    std::vector<double> numbers(dataset_.size());
    for (std::size_t row = 0; row < numbers.size(); ++row)
      numbers[row] = dataset_.values.data[row * names.size() + j];
    return numbers;
  }

  /// After one column where that has exactly these groups, and else after all that divided them.
  void name_samples(const std::vector<Part>& parts) {
    std::map<std::size_t, Categorical> columns;
    Table moved;
    for (const Part& part : parts) {
      for (const std::size_t i : part.divided_by) {
        if (columns.contains(i)) continue;
        const Column column = column_of(candidates_[i]);
        columns[i] = to_categorical(column);
        if (candidates_[i].is_feature) moved.set(candidates_[i].name, column);
      }
    }
    const auto is_exact = [&](const auto& entry) {
      std::set<Index> codes;
      for (const Part& part : parts) {
        if (varies(candidates_[entry.first].grouping, part.rows)) return false;
        codes.insert(entry.second.codes[part.rows[0]]);
      }
      return codes.size() == parts.size() && *codes.begin() >= 0;
    };
    Names used;
    if (const auto exact = std::ranges::find_if(columns, is_exact); exact != columns.end()) {
      used = {candidates_[exact->first].name};
      dataset_.samples = exact->second;
    } else {
      for (const auto& [i, column] : columns) used.push_back(candidates_[i].name);
      dataset_.samples = join_names(parts, columns);
    }
    input_.notes.push_back(fmt::format("{} told apart by {} (`sample_key` overrides this)",
                                       counted(parts.size(), "sample"), fmt::join(used, " and ")));
    for (const auto& [name, column] : moved) {
      dataset_.annotations.set(name, column);
      input_.columns.push_back(name);
    }
    input_.options.annotations.insert(input_.options.annotations.end(), used.begin(), used.end());
    if (moved.empty()) return;
    input_.filter_features(
        dataset_, [&](std::size_t j) { return moved.find(dataset_.feature_names[j]) == nullptr; },
        "the samples");
  }

  Categorical join_names(const std::vector<Part>& parts,
                         const std::map<std::size_t, Categorical>& columns) const {
    std::multimap<std::string, const Part*> by_name;
    for (const Part& part : parts) {
      Names words;
      if (dataset_.samples.levels.size() > 1)
        words.emplace_back(dataset_.samples.text(part.rows[0]));
      for (const std::size_t i : part.divided_by) {
        const std::string_view level = columns.at(i).text(part.rows[0]);
        words.emplace_back(level.empty() ? "unnamed" : level);
      }
      by_name.emplace(fmt::to_string(fmt::join(words, "_")), &part);
    }
    Categorical samples{std::vector<Index>(dataset_.size(), kUnassigned), {}};
    for (const auto& [name, part] : by_name) {
      for (const Index row : part->rows) samples.codes[row] = std::ssize(samples.levels);
      samples.levels.push_back(name);
    }
    make_distinct(samples.levels);
    return samples;
  }

  /// The pairs of columns grow with the square of their number.
  static constexpr std::size_t kMostCrossed = 12;

  Dataset& dataset_;
  Input& input_;
  bool has_sample_column_;
  std::vector<Candidate> candidates_;
};

void use_given_column(Dataset& dataset, const Input& input) {
  const std::string& key = input.options.sample_key;
  if (const Column* column = dataset.annotations.find(key)) {
    dataset.samples = to_categorical(*column);
    return;
  }
  // A table's reader may have found the column under another spelling.
  const auto is_key = [&](const std::string& name) { return fold(name) == fold(key); };
  if (dataset.samples.size() == 0 || std::ranges::none_of(input.columns, is_key))
    fail("there is no column '{}'; the columns are: {}", key, list_names(input.columns, 20));
}

bool tile_one_slide(const Dataset& dataset) {
  return dataset.samples.levels.size() > 1 &&
         Overlay(dataset, first_indices(dataset.size())).arrange(grouping_by(dataset.samples)) ==
             Arrangement::tiled;
}

}  // namespace

bool could_name_samples(const Column& column) {
  const Grouping grouping = grouping_by(column);
  return has_few_groups(grouping, size_of(column)) &&
         varies(grouping, first_indices(size_of(column)));
}

void settle_samples(Dataset& dataset, const std::string& name, Input& input) {
  if (!input.options.sample_key.empty()) return use_given_column(dataset, input);
  const Column* column = dataset.annotations.find("sample");
  if (column != nullptr && dataset.samples.size() == 0) dataset.samples = to_categorical(*column);
  const bool is_users_own = column != nullptr || input.format.starts_with("table");
  // What does not fit together is left for `validate` to name.
  const bool is_consistent = dataset.coordinates.cols() >= 2 && dataset.coordinates.cols() <= 3 &&
                             dataset.cell_ids.size() == dataset.size() &&
                             dataset.values.rows == dataset.size() && dataset.size() > 0;
  if (is_consistent && !is_users_own && tile_one_slide(dataset)) {
    input.notes.push_back(fmt::format("its {} fields tile one slide, and are one sample",
                                      dataset.samples.levels.size()));
    dataset.samples = {};
  }
  const bool has_sample_column = !dataset.samples.levels.empty();
  if (!has_sample_column) dataset.samples = {std::vector<Index>(dataset.size(), 0), {name}};
  if (!is_consistent || !input.searches_samples() ||
      std::ranges::count(dataset.samples.codes, kUnassigned) > 0) {
    return;
  }
  if (const Column* types = dataset.annotations.find(input.cell_type_column());
      types != nullptr && dataset.values.cols == 0) {
    const Categorical labels = to_categorical(*types);
    dataset.values = Values::one_hot(labels.codes, labels.levels.size());
    dataset.feature_names = labels.levels;
  }
  SampleSearch(dataset, input, has_sample_column).run();
}

}  // namespace parcella
