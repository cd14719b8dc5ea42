#include "parcella/workflow/profiles.hpp"

#include <ranges>

#include "parcella/analysis/composition.hpp"
#include "parcella/core/error.hpp"
#include "parcella/core/parallel.hpp"
#include "store/cohort_folder.hpp"
#include "store/run_json.hpp"

namespace parcella {
namespace {

bool asks_for_axes(const AxisOptions& options) {
  if (options.margin_width && options.margin.empty())
    fail("`margin_width` needs a domain; name it with `margin`");
  if (!options.depth.empty() &&
      (options.depth.size() != 2 || options.depth[0] == options.depth[1])) {
    fail("`depth` takes two domains, the first layer and the last, but has: {}",
         list_names(options.depth));
  }
  return !options.margin.empty() || !options.depth.empty();
}

void require_domains(const AxisOptions& options, const Names& domains) {
  Names named = options.depth;
  if (!options.margin.empty()) named.push_back(options.margin);
  for (const std::string& name : named) {
    if (!contains(domains, name))
      fail("there is no domain '{}'; the domains are: {}", name, list_names(domains, 30));
  }
}

/// Stores the margin's width in `options`, so that further samples get the same.
std::vector<Axis> make_axes(Study& study, AxisOptions& options, Journal& journal) {
  const Dataset& dataset = study.dataset();
  std::vector<Axis> axes;
  if (!options.margin.empty()) {
    if (!options.margin_width) {
      options.margin_width = default_margin_width(dataset, study.spatial());
      journal.note(
          fmt::format("The invasive margin reaches {:g} {} to each side of the border "
                      "(`margin_width` overrides this)",
                      *options.margin_width, dataset.um_per_unit ? "µm" : "coordinate units"));
    }
    axes.push_back(margin_axis(dataset, study.domains(), study.spatial(), options.margin,
                               *options.margin_width));
  }
  if (!options.depth.empty()) {
    axes.push_back(
        depth_axis(dataset, study.domains(), study.spatial(), options.depth[0], options.depth[1]));
  }
  return axes;
}

/// Which samples have cells in the bands of each axis.
class Coverage {
 public:
  void add(const Categorical& samples, const std::vector<Axis>& axes) {
    count_ += samples.levels.size();
    lacking_.resize(axes.size());
    for (const auto [axis, lacking] : std::views::zip(axes, lacking_)) {
      lacking.what = axis.name == "margin"
                         ? fmt::format("border between '{}' and another domain", axis.domain)
                         : fmt::format("tissue between the layers '{}'", axis.domain);
      std::vector<bool> has_bands(samples.levels.size());
      for (const auto [sample, band] : std::views::zip(samples.codes, axis.bands.codes)) {
        if (band >= 0) has_bands[sample] = true;
      }
      for (std::size_t sample = 0; sample < has_bands.size(); ++sample) {
        if (!has_bands[sample]) lacking.samples.push_back(samples.levels[sample]);
      }
    }
  }

  void check(Journal& journal) const {
    for (const auto& [what, samples] : lacking_) {
      if (samples.size() == count_) {
        fail("no sample has any {}; choose other domains, or give the unassigned cells one", what);
      }
      if (samples.empty()) continue;
      journal.warn(fmt::format("these samples are left out, as they have no {}: {}", what,
                               list_names(samples)));
    }
  }

 private:
  struct Lacking {
    std::string what;
    Names samples;
  };
  std::size_t count_ = 0;
  std::vector<Lacking> lacking_;
};

Categorical cell_types_of(const Study& study, const std::string& named) {
  const std::string column = named.empty() ? study.cell_type_column() : named;
  if (column.empty()) return {};
  Categorical types = study.column(column);
  check_cell_types(types);
  return types;
}

std::vector<ZoneSums> summarize_axes(const Study& study, const std::vector<Axis>& axes,
                                     const std::string& cell_types) {
  const Categorical types = cell_types_of(study, cell_types);
  std::vector<ZoneSums> sums;
  for (const Axis& axis : axes)
    sums.append_range(summarize_axis(study.dataset(), axis, types, study.kind()));
  return sums;
}

}  // namespace

std::vector<Axis> find_axes(Study& study, const AxisOptions& options, Journal& journal) {
  if (!asks_for_axes(options)) return {};
  require_domains(options, study.domains().levels);
  AxisOptions chosen = options;
  auto axes = make_axes(study, chosen, journal);
  Coverage coverage;
  coverage.add(study.dataset().samples, axes);
  coverage.check(journal);
  return axes;
}

Profiles profile_along(Study& study, const Axis& axis, const std::string& cell_types,
                       const Names& features) {
  const bool needs_values = study.has_values() || !features.empty();
  return profile_axis(study.dataset(), axis, cell_types_of(study, cell_types),
                      needs_values ? study.expression() : Expression(), features);
}

Table cell_columns(const Axis& axis) {
  Table cells;
  cells.set(axis.position_column, axis.positions);
  cells.set(axis.band_column, axis.bands);
  return cells;
}

std::vector<ZoneSums> summarize_zones(Study& study, const AxisOptions& options,
                                      const std::string& cell_types, Journal& journal) {
  const auto axes = find_axes(study, options, journal);
  return axes.empty() ? std::vector<ZoneSums>() : summarize_axes(study, axes, cell_types);
}

std::vector<ZoneSums> summarize_cohort_zones(const StudyOptions& study, AxisOptions options,
                                             const std::string& cell_types, Journal& journal,
                                             const Invocation& call) {
  if (!asks_for_axes(options)) return {};
  const CohortFolder folder{study.folder};
  require_domains(options, read_result_contents(folder.root).domains);
  const Names names = finished_samples(folder);
  const auto stage = journal.stage("margins and depth");
  std::vector<ZoneSums> sums;
  Coverage coverage;
  for (const auto [at, name] : std::views::enumerate(names)) {
    check_interrupt();
    stage.progress(static_cast<double>(at) / static_cast<double>(names.size()), name);
    StudyOptions own = study;
    own.folder = folder.result(name);
    Journal unshown;
    Study sample(own, Need::measurements, unshown, call);
    const auto axes = make_axes(sample, options, journal);
    coverage.add(sample.dataset().samples, axes);
    sums.append_range(summarize_axes(sample, axes, cell_types));
  }
  coverage.check(journal);
  return sums;
}

}  // namespace parcella
