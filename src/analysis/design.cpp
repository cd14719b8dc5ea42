#include <algorithm>
#include <cctype>

#include "analysis/replicates.hpp"
#include "parcella/core/error.hpp"

namespace parcella {
namespace {

constexpr std::size_t kMostGroups = 20;

std::string in_lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

Categorical sample_column(const Table& samples, const std::string& name) {
  const Column* column = samples.find(name);
  for (const auto& [key, values] : samples) {
    if (column == nullptr && in_lower_case(key) == in_lower_case(name)) column = &values;
  }
  if (column == nullptr) {
    fail(
        "there is no column '{}' with one value per sample; those there are: {}. Cells are no "
        "replicates, so the column must not vary within a sample",
        name, list_names(samples.names(), 20));
  }
  return to_categorical(*column);
}

std::string find_donor_column(const Table& samples) {
  const auto names = samples.names();
  const auto found = std::find_if(names.begin(), names.end(), is_donor_column);
  return found == names.end() ? "sample" : *found;
}

/// "Control" beside "control" is nearly always a slip, which would split a group.
void check_spelling(const Categorical& column, const CompareOptions& options) {
  const auto is_ordered = [&](const std::string& name) {
    return std::count(options.order.begin(), options.order.end(), name) > 0;
  };
  std::map<std::string, std::string> spellings;
  for (const std::string& name : column.levels) {
    const auto [first, is_new] = spellings.try_emplace(in_lower_case(name), name);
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

bool is_donor_column(const std::string& name) {
  std::string word = in_lower_case(name);
  std::erase_if(word, [](unsigned char c) { return std::isalnum(c) == 0; });
  if (word.ends_with("id")) word.resize(word.size() - 2);
  return word == "donor" || word == "patient" || word == "subject";
}

Design make_design(const Table& samples, const CompareOptions& options, Journal& journal) {
  const Categorical names = sample_column(samples, "sample");
  const Categorical groups = sample_column(samples, options.by);
  const std::string donor_key =
      options.donor_key.empty() ? find_donor_column(samples) : options.donor_key;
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
                 fmt::format("Comparing {} on {} replicates, told apart by '{}'",
                             list_names(design.groups), design.replicates.size(), donor_key));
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
