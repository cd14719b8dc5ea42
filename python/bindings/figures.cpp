#include "parcella/report/figures.hpp"
#include "bindings.hpp"
#include "parcella/analysis/composition.hpp"
#include "parcella/analysis/expression.hpp"
#include "parcella/analysis/palette.hpp"

namespace parcella::python {

void bind_figures(nb::module_& module) {
  module.attr("unassigned_color") = kUnassignedColor;
  module.def("domain_colors", [](const Names& domains) { return domain_colors(domains); });
  module.def("cell_composition", &cell_composition);
  module.def("cell_spacing",
             [](const InputMatrix<double>& points) { return cell_spacing(to_matrix(points)); });
  module.def("color_range", [](const InputVector<float>& values) {
    const auto [low, high] = color_range({values.data(), values.size(), 1, 1});
    return std::pair(low, high);
  });
  module.def("feature_levels", [](const Dataset& dataset, const std::string& kind,
                                  const std::string& name, Job& job) {
    return to_array(job.compute([&] {
      return feature_levels(
          dataset, parse_choice<ValueKind>(kind, "kind"), first_indices(dataset.size()),
          find_features({dataset.feature_names, dataset.feature_aliases}, {name}));
    }));
  });
  module.def("profile_markers", [](const Dataset& dataset, const Categorical& domains,
                                   const std::string& kind, const Names& named, Job& job) {
    MarkerProfile profile = job.compute([&] {
      return profile_markers(dataset, domains, parse_choice<ValueKind>(kind, "kind"), named);
    });
    return std::pair(take(profile.names, profile.features), to_array(std::move(profile.means)));
  });
}

}  // namespace parcella::python
