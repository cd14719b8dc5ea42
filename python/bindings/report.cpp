#include "parcella/report/report.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

#include "bindings.hpp"
#include "io/files.hpp"
#include "parcella/analysis/composition.hpp"
#include "parcella/analysis/palette.hpp"
#include "parcella/report/figures.hpp"
#include "parcella/store/staging.hpp"

namespace parcella::python {
namespace {

using Names = std::vector<std::string>;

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
  module.def("feature_levels", [](const Dataset& dataset, const std::string& name, Job& job) {
    return to_array(job.compute([&] {
      return feature_levels(dataset, dataset.kind, first_indices(dataset.size()),
                            find_features(dataset.feature_names, {name}));
    }));
  });
  module.def("profile_markers", [](const Dataset& dataset, const Categorical& domains,
                                   const Names& named, Job& job) {
    MarkerProfile profile =
        job.compute([&] { return profile_markers(dataset, domains, dataset.kind, named); });
    return std::pair(take(profile.names, profile.features), to_array(std::move(profile.means)));
  });
}

}  // namespace

void bind_report(nb::module_& module) {
  bind_figures(module);
  nb::class_<RunRecord>(module, "RunRecord")
      .def_rw("version", &RunRecord::version)
      .def_rw("method", &RunRecord::method)
      .def_rw("choices", &RunRecord::choices)
      .def_rw("warnings", &RunRecord::warnings);
  nb::class_<Comparison>(module, "Comparison")
      .def_rw("tests", &Comparison::tests)
      .def_rw("values", &Comparison::values);
  nb::class_<ReportContent>(module, "ReportContent")
      .def(nb::init<>())
      .def_rw("run", &ReportContent::run)
      .def_rw("title", &ReportContent::title)
      .def_rw("features", &ReportContent::features)
      .def_rw("colors", &ReportContent::colors)
      .def_rw("comparison", &ReportContent::comparison)
      .def_rw("composition", &ReportContent::composition)
      .def_rw("max_cells", &ReportContent::most_cells);
  module.def("write_report", [](const std::string& path, bool force, const Dataset& dataset,
                                const Categorical& domains, const InputVector<float>& confidence,
                                const std::map<std::string, Table>& tables,
                                const ReportContent& content, Job& job) {
    job.run([&] {
      StagedFile file(path, force);
      const DomainResult result{.method = content.run.method,
                                .domains = domains,
                                .confidence = to_vector(confidence),
                                .tables = tables};
      write_file(file.path(), render_report(dataset, result, content));
      file.commit();
    });
  });
}

}  // namespace parcella::python
