#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "parcella/analysis/compare.hpp"
#include "parcella/analysis/composition.hpp"
#include "parcella/analysis/evaluate.hpp"
#include "parcella/analysis/markers.hpp"
#include "parcella/analysis/trajectory.hpp"
#include "parcella/methods/tissue.hpp"
#include "parcella/store/shape_formats.hpp"

namespace parcella::python {
namespace {

/// Cells with their domains, during one job. It refers to objects that Python keeps alive.
struct Study {
  const Dataset& dataset;
  const TissueOptions& options;
  Job& job;
  Categorical domains;

  Categorical column(const std::string& key) const {
    return to_categorical(dataset.annotations.at(key));
  }
  SpatialGraph spatial() const {
    return spatial_graph(dataset.coordinates, dataset.samples, dataset.um_per_unit, options.spatial,
                         job.journal);
  }
  Expression expression() const { return make_expression(dataset, options.features.normalize); }
};

/// Binds `work` as a method that runs as the study's job.
template <class... Args, class Work>
void def_work(nb::class_<Study>& study, const char* name, Work work) {
  study.def(name, [work](const Study& self, const Args&... args) {
    return self.job.compute([&] { return work(self, args...); });
  });
}

void bind_shapes(nb::module_& module) {
  nb::class_<ShapeOptions>(module, "ShapeOptions")
      .def(nb::init<>())
      .def_rw("min_cells", &ShapeOptions::min_cells);
  nb::class_<Shapes>(module, "Shapes")
      .def_ro("measures", &Shapes::measures)
      .def_ro("composition", &Shapes::composition)
      .def("cell_instances", [](const Shapes& self) { return to_array(self.cell_instances); })
      .def("border_distances", [](const Shapes& self) { return to_array(self.border_distances); })
      .def("geojson", &to_geojson, nb::call_guard<nb::gil_scoped_release>());
  nb::class_<StackOptions>(module, "StackOptions")
      .def(nb::init<>())
      .def_rw("sections", &StackOptions::sections)
      .def_rw("spacing", &StackOptions::spacing)
      .def_rw("align", &StackOptions::align)
      .def_rw("flips", &StackOptions::flips);
  nb::class_<Stack>(module, "Stack")
      .def_ro("sections", &Stack::sections)
      .def("coordinates", [](const Stack& self) { return to_array(self.coordinates); });
  nb::class_<Mesh>(module, "Mesh")
      .def("vertices", [](const Mesh& self) { return to_array(self.vertices); })
      .def("faces", [](const Mesh& self) { return to_array(self.faces); });
  nb::class_<Meshes>(module, "Meshes")
      .def_ro("meshes", &Meshes::meshes)
      .def_ro("volumes", &Meshes::volumes);
}

void bind_statistics(nb::module_& module) {
  nb::class_<TrajectoryOptions>(module, "TrajectoryOptions")
      .def(nb::init<>())
      .def_rw("n_neighbors", &TrajectoryOptions::neighbors)
      .def_rw("root", &TrajectoryOptions::root)
      .def_rw("root_cell", &TrajectoryOptions::root_cell)
      .def_rw("group_key", &TrajectoryOptions::group_key)
      .def_rw("seed", &TrajectoryOptions::seed);
  nb::class_<Trajectory>(module, "Trajectory")
      .def_ro("paga", &Trajectory::paga)
      .def_ro("groups", &Trajectory::groups)
      .def("pseudotime", [](const Trajectory& self) { return to_array(self.pseudotime); });
  nb::class_<CompareOptions> compare(module, "CompareOptions");
  compare.def(nb::init<>())
      .def_rw("by", &CompareOptions::by)
      .def_rw("order", &CompareOptions::order)
      .def_rw("donor_key", &CompareOptions::donor_key)
      .def_rw("min_cells", &CompareOptions::min_cells);
  def_choice(compare, "test", &CompareOptions::test);
  module.def("check_domains", &check_domains);
  module.def("is_donor_column", &is_donor_column);
}

void bind_study(nb::module_& module) {
  nb::class_<Study> study(module, "Study");
  study
      .def(nb::init<const Dataset&, const TissueOptions&, Job&, Categorical>(),
           nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>())
      .def_prop_ro("samples", [](const Study& s) { return s.dataset.samples.levels; })
      .def_prop_ro("domains", [](const Study& s) { return s.domains.levels; })
      .def("features", [](const Study& s) {
        return to_array(s.job.compute([&] {
          const Tissue tissue = prepare_tissue(s.dataset, s.options, s.job.journal);
          return to_input_order(tissue, tissue.features);
        }));
      });
  def_work<std::string>(study, "evaluate", [](const Study& s, const auto& truth) {
    auto found = evaluate(s.column(truth), s.domains, s.dataset.samples, s.spatial().graph);
    return std::pair(std::move(found.scores), std::move(found.classes));
  });
  def_work(study, "markers",
           [](const Study& s) { return find_markers(s.expression(), s.domains); });
  def_work(study, "autocorrelation", [](const Study& s) {
    return feature_autocorrelation(s.expression(), s.spatial().graph);
  });
  def_work(study, "overview", [](const Study& s) {
    return domain_overview(s.dataset.samples, s.domains, s.spatial().graph);
  });
  def_work(study, "borders",
           [](const Study& s) { return domain_borders(s.domains, s.spatial().graph); });
  def_work<std::string>(study, "enrichment", [](const Study& s, const auto& cell_types) {
    return cell_type_enrichment(s.dataset.samples, s.domains, s.column(cell_types));
  });
  def_work<ShapeOptions>(study, "shapes", [](const Study& s, const auto& options) {
    return measure_shapes(s.dataset, s.domains, s.spatial(), options);
  });
  def_work<Shapes, std::vector<std::string>>(
      study, "instance_expression", [](const Study& s, const auto& shapes, const auto& names) {
        const Expression expression = s.expression();
        return instance_expression(shapes, expression,
                                   features_to_measure(expression, s.domains, names));
      });
  def_work<Shapes, CompareOptions>(
      study, "compare", [](const Study& s, const auto& shapes, const auto& options) {
        Journal& journal = s.job.journal;
        auto found =
            compare(summarize(s.dataset, s.domains, shapes, s.options.features.normalize, journal),
                    options, journal);
        return std::pair(std::move(found.tests), std::move(found.values));
      });
  def_work<InputMatrix<float>, TrajectoryOptions>(
      study, "trajectory", [](const Study& s, const auto& embedding, const auto& options) {
        return trace_trajectory(s.dataset, s.domains, to_matrix(embedding), options, s.job.journal);
      });
  def_work<StackOptions>(study, "stack", [](const Study& s, const auto& options) {
    return register_sections(s.dataset, s.domains, options, s.job.journal);
  });
  def_work<StackOptions>(study, "meshes", [](const Study& s, const auto& options) {
    if (!is_stack(s.dataset, options)) return mesh_volumes(s.dataset, s.domains, s.spatial());
    return mesh_stack(register_sections(s.dataset, s.domains, options, s.job.journal), s.domains,
                      s.dataset.um_per_unit);
  });
}

}  // namespace

void bind_analysis(nb::module_& module) {
  bind_shapes(module);
  bind_statistics(module);
  bind_study(module);
}

}  // namespace parcella::python
