#include <algorithm>
#include <numeric>

#include "analysis/replicates.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/statistics.hpp"

namespace parcella {
namespace {

constexpr std::size_t kMostGroups = 20;

Categorical sample_column(const Table& samples, const std::string& name) {
  const Column* column = samples.find(name);
  for (const auto& [key, values] : samples) {
    if (column == nullptr && lower_case(key) == lower_case(name)) column = &values;
  }
  if (column == nullptr) {
    fail(
        "there is no column '{}' with one value per sample; those there are: {}. Cells are no "
        "replicates, so the column must not vary within a sample",
        name, list_names(samples.names(), 20));
  }
  return to_categorical(*column);
}

bool is_named_like_donors(const std::string& name, const Categorical& column) {
  std::string word = fold(name);
  for (const std::string_view ending : {"id", "no", "number"}) {
    if (word.ends_with(ending)) word.resize(word.size() - ending.size());
  }
  if (word == "case") return column.levels.size() > 2;  // Else it is case against control.
  return contains({"donor", "patient", "subject", "participant", "individual", "animal", "mouse"},
                  word);
}

/// Whether the column gathers samples into units that each lie in one group. A column that has one
/// value in some group, as a stage has in the controls, divides a condition and names no units.
bool nests_samples(const Categorical& column, const Categorical& groups) {
  std::vector<Index> group_of(column.levels.size(), kUnassigned);
  std::size_t known = 0;
  for (std::size_t sample = 0; sample < column.size(); ++sample) {
    if (column.codes[sample] < 0 || groups.codes[sample] < 0) continue;
    Index& group = group_of[column.codes[sample]];
    if (group >= 0 && group != groups.codes[sample]) return false;
    group = groups.codes[sample];
    ++known;
  }
  std::vector<std::size_t> units = count_labels(group_of);
  units.resize(groups.levels.size());
  return std::accumulate(units.begin(), units.end(), std::size_t{0}) < known &&
         std::all_of(units.begin(), units.end(), [](std::size_t count) { return count >= 2; });
}

/// Samples of one unit are not independent, so the coarsest unit is the replicate. Labels come
/// before numbers, since two donors can have one age.
std::string find_donor_column(const Table& samples, const Categorical& groups) {
  std::string coarsest = "sample";
  std::pair least(true, SIZE_MAX);
  for (const auto& [name, values] : samples) {
    const Categorical column = to_categorical(values);
    if (is_named_like_donors(name, column)) return name;
    if (!nests_samples(column, groups)) continue;
    const bool is_number =
        std::all_of(column.levels.begin(), column.levels.end(), [](const std::string& level) {
          return level.find_first_not_of("0123456789.-") == level.npos;
        });
    if (const std::pair rank(is_number, column.levels.size()); rank < least) {
      least = rank;
      coarsest = name;
    }
  }
  return coarsest;
}

/// "Control" beside "control" is nearly always a slip, which would split a group.
void check_spelling(const Categorical& column, const CompareOptions& options) {
  const auto is_ordered = [&](const std::string& name) {
    return std::count(options.order.begin(), options.order.end(), name) > 0;
  };
  std::map<std::string, std::string> spellings;
  for (const std::string& name : column.levels) {
    const auto [first, is_new] = spellings.try_emplace(lower_case(name), name);
    if (is_new || (is_ordered(name) && is_ordered(first->second))) continue;
    fail(
        "'{}' holds both '{}' and '{}'; spell them alike or, if they are two groups, name both in "
        "the order",
        options.by, first->second, name);
  }
}

std::vector<std::string> choose_groups(const Categorical& column, const CompareOptions& options,
                                       Journal& journal) {
  check_spelling(column, options);
  const auto& order = options.order;
  for (const std::string& name : order) {
    if (std::count(column.levels.begin(), column.levels.end(), name) == 0) {
      fail("the order names '{}', which no sample has; '{}' holds: {}", name, options.by,
           list_names(column.levels, kMostGroups));
    }
    if (std::count(order.begin(), order.end(), name) > 1) {
      fail("the order names '{}' twice; give each group once", name);
    }
  }
  const auto& groups = order.empty() ? column.levels : order;
  if (groups.size() < 2 || groups.size() > kMostGroups) {
    fail("a comparison takes 2 to {} groups, and '{}' gives {}: {}. Name another column or order",
         kMostGroups, options.by, groups.size(), list_names(groups));
  }
  journal.record("groups", groups);
  return groups;
}

}  // namespace

Design make_design(const Table& samples, const CompareOptions& options, Journal& journal) {
  const Categorical names = sample_column(samples, "sample");
  const Categorical groups = sample_column(samples, options.by);
  const std::string donor_key =
      options.donor_key.empty() ? find_donor_column(samples, groups) : options.donor_key;
  const Categorical donors = sample_column(samples, donor_key);

  Design design{choose_groups(groups, options, journal)};
  std::map<Index, Index> latest_of_donor;
  for (std::size_t group = 0; group < design.groups.size(); ++group) {
    const auto first = static_cast<Index>(design.replicates.size());
    for (std::size_t row = 0; row < names.size(); ++row) {
      if (groups.text(row) != design.groups[group]) continue;
      const bool known = donors.codes[row] >= 0;
      const Index donor = known ? donors.codes[row] : donors.levels.size() + row;
      const auto [latest, is_new] = latest_of_donor.try_emplace(donor, kUnassigned);
      if (latest->second < first) {
        design.donors_span_groups |= !is_new;
        latest->second = static_cast<Index>(design.replicates.size());
        design.replicates.push_back(
            {std::string((known ? donors : names).text(row)), static_cast<Index>(group), donor});
      }
      design.replicate_of_sample.emplace(names.text(row), latest->second);
    }
  }
  journal.record("replicate", donor_key,
                 fmt::format("Comparing {} on {} replicates, told apart by '{}'{}",
                             list_names(design.groups), design.replicates.size(), donor_key,
                             options.donor_key.empty() ? " (`donor_key` overrides this)" : ""));
  std::vector<std::string> left_out;
  for (const std::string& name : names.levels) {
    if (!design.replicate_of_sample.contains(name)) left_out.push_back(name);
  }
  if (!left_out.empty()) {
    journal.warn(fmt::format("these samples are in none of the groups and are left out: {}",
                             list_names(left_out)));
  }
  return design;
}

}  // namespace parcella
