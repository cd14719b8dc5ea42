#include "parcella/analysis/registration.hpp"

#include <numbers>

#include "analysis/rigid_fit.hpp"
#include "analysis/tidy.hpp"
#include "parcella/core/error.hpp"
#include "parcella/graph/neighbors.hpp"

namespace parcella {
namespace {

/// Each sample's z: NaN if there is none, or if its cells differ in it.
std::vector<double> sample_heights(const Dataset& dataset) {
  std::vector<double> heights;
  for (const auto& cells : rows_by_level(dataset.samples)) {
    const double z = dataset.coordinates.cols() == 3 ? dataset.coordinates(cells[0], 2) : kNoValue;
    const auto is_level = [&](Index cell) { return dataset.coordinates(cell, 2) == z; };
    const bool is_flat = !std::isnan(z) && std::all_of(cells.begin(), cells.end(), is_level);
    heights.push_back(is_flat ? z : kNoValue);
  }
  return heights;
}

bool are_distinct(std::vector<double> heights) {
  if (std::any_of(heights.begin(), heights.end(), [](double z) { return std::isnan(z); })) {
    return false;
  }
  std::sort(heights.begin(), heights.end());
  return std::adjacent_find(heights.begin(), heights.end()) == heights.end();
}

/// Pads the numbers within a name, so that they sort by value.
std::string natural_key(const std::string& name) {
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t end = std::min(name.find_first_not_of("0123456789", at), name.size());
    if (end > at) key += fmt::format("{:0>20}", name.substr(at, end - at));
    if (end < name.size()) key += name[end];
    at = end + 1;
  }
  return key;
}

std::vector<Index> named_sections(const std::vector<std::string>& samples,
                                  const std::vector<std::string>& names) {
  std::vector<Index> order;
  for (const std::string& name : names) {
    const auto found = std::find(samples.begin(), samples.end(), name);
    if (found == samples.end()) {
      fail("there is no section '{}'; the samples are: {}", name, list_names(samples, 20));
    }
    if (std::count(names.begin(), names.end(), name) > 1) {
      fail("the section '{}' is named twice; give each once", name);
    }
    order.push_back(found - samples.begin());
  }
  return order;
}

/// The samples of the stack, lowest first, and the z of each.
std::pair<std::vector<Index>, std::vector<double>> arrange(const Dataset& dataset,
                                                           const StackOptions& options) {
  const auto& names = dataset.samples.levels;
  const auto heights = sample_heights(dataset);
  std::vector<Index> order = options.sections.empty() ? first_indices(names.size())
                                                      : named_sections(names, options.sections);
  if (order.size() < 2)
    fail("a stack needs two or more sections; name their column as the sample key");
  const bool has_heights = are_distinct(take(heights, order));
  if (options.sections.empty() || (has_heights && !options.spacing)) {
    std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
      return has_heights ? heights[a] < heights[b] : natural_key(names[a]) < natural_key(names[b]);
    });
  }
  if (!options.spacing && has_heights) return {order, take(heights, order)};
  if (!options.spacing || !(*options.spacing > 0 && std::isfinite(*options.spacing))) {
    fail(
        "give the positive distance between the sections with `section_spacing`, or each section a "
        "z of its own");
  }
  std::vector<double> even(order.size());
  for (std::size_t i = 0; i < even.size(); ++i) {
    even[i] = i * *options.spacing / dataset.um_per_unit.value_or(1);
  }
  return {order, even};
}

double agreement_of(const plane::Section& upper, const plane::Section& lower) {
  const auto nearest =
      nearest_positions(plane::to_matrix(upper.points), plane::to_matrix(lower.points), 1).indices;
  double agreeing = 0;
  for (std::size_t cell = 0; cell < nearest.rows(); ++cell) {
    agreeing += upper.domains[cell] == lower.domains[nearest(cell, 0)] ? 1 : 0;
  }
  return agreeing / nearest.rows();
}

}  // namespace

OptionTable options_of(StackOptions& options) {
  return in_group(
      "Serial sections",
      {
          {"section_spacing",
           &options.spacing,
           "Stack the samples this far apart, in µm where the unit is known. Needed without a z",
           {.python = "spacing"}},
          {"sections", &options.sections,
           "The samples to stack, lowest first. By default all, by z or else by name"},
          {"align", &options.align, "Turn and shift the sections; else they are taken as lined up"},
          {"flips", &options.flips, "Allow for sections that lie face down"},
      });
}

bool is_stack(const Dataset& dataset, const StackOptions& options) {
  if (options.spacing || !options.sections.empty()) return true;
  return dataset.samples.levels.size() > 1 && are_distinct(sample_heights(dataset));
}

Stack register_sections(const Dataset& dataset, const Categorical& domains,
                        const StackOptions& options, Journal& journal) {
  const auto [order, heights] = arrange(dataset, options);
  const auto names = take(dataset.samples.levels, order);
  journal.record("sections", names, fmt::format("Sections, lowest first: {}", list_names(names)));
  const auto cells = rows_by_level(dataset.samples);
  Matrix<double> coordinates(dataset.size(), 3, kNoValue);
  TidyRows<Text, double, Count, double, double, double, double> rows(
      {"sample", "z", "flipped", "angle", "shift_x", "shift_y", "agreement"});
  plane::Section below;
  for (std::size_t level = 0; level < order.size(); ++level) {
    const auto& own = cells[order[level]];
    std::vector<plane::Point> points;
    plane::Section section;
    for (const Index cell : own) {
      points.push_back(plane::point_at(dataset.coordinates, cell));
      if (domains.codes[cell] < 0) continue;
      section.points.push_back(points.back());
      section.domains.push_back(domains.codes[cell]);
    }
    if (section.points.empty()) {
      fail("section '{}' has no cell with a domain; leave it out of the sections", names[level]);
    }
    plane::Motion motion;
    if (level > 0 && options.align) {
      motion = plane::fit_rigid(section, below, domains.levels.size(), options.flips);
    }
    motion.apply(points);
    motion.apply(section.points);
    for (std::size_t i = 0; i < own.size(); ++i) {
      std::copy_n(points[i].begin(), 2, &coordinates(own[i], 0));
      coordinates(own[i], 2) = heights[level];
    }
    rows.add(names[level], heights[level], motion.flipped ? 1 : 0,
             motion.angle * 180 / std::numbers::pi, motion.shift[0], motion.shift[1],
             level > 0 ? agreement_of(section, below) : kNoValue);
    below = std::move(section);
  }
  return {std::move(coordinates), rows.finish()};
}

}  // namespace parcella
