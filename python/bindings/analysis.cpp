#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>

#include "bindings.hpp"
#include "io/files.hpp"
#include "parcella/analysis/composition.hpp"
#include "parcella/core/error.hpp"
#include "parcella/readers/gmt.hpp"
#include "parcella/store/shape_formats.hpp"
#include "parcella/store/staging.hpp"
#include "parcella/workflow/profiles.hpp"
#include "study.hpp"

namespace parcella::python {
namespace {

using LoadDataset = std::function<Dataset(const std::optional<std::string>& features)>;

void open_study(OpenStudy* self, const RunRecord& run, const DomainResult& result,
                const LoadDataset& load, const std::string& need, const Keywords& keywords,
                Job& job) {
  StudyOptions options;
  const Invocation call{
      .given = set_options(select(options_of(options), {"features"}) + options_of(options.tissue),
                           keywords)};
  const auto load_result = [&](const auto& features) {
    return LoadedResult{load(features), result, run};
  };
  new (self) OpenStudy{
      job,
      {run.settings, load_result, options, parse_choice<Need>(need, "need"), job.journal, call}};
}

/// What Python passes for an argument: keywords for a struct of options, else the argument itself.
template <class T>
using Passed = std::conditional_t<HasOptions<T>, Keywords, T>;

template <class T>
decltype(auto) receive(const Passed<T>& passed) {
  if constexpr (HasOptions<T>) {
    return from_keywords<T>(passed);
  } else {
    return passed;
  }
}

/// Binds work(study, arguments...) as a method that runs as the study's job.
template <class... Args, class Work>
void def_work(nb::class_<OpenStudy>& study, const char* name, Work work) {
  study.def(name, [work](OpenStudy& self, const Passed<Args>&... passed) {
    return [&](const Args&... arguments) {
      return self.job.compute([&] { return std::invoke(work, self.study, arguments...); });
    }(receive<Args>(passed)...);
  });
}

void bind_results(nb::module_& module) {
  nb::class_<Shapes>(module, "Shapes")
      .def_ro("measures", &Shapes::measures)
      .def_ro("composition", &Shapes::composition)
      .def("cell_instances", [](const Shapes& self) { return to_array(self.cell_instances); })
      .def("geojson", &to_geojson, nb::arg("domains"), nb::arg("sample"), nb::arg("scale").none(),
           nb::arg("colors"), nb::call_guard<nb::gil_scoped_release>());
  nb::class_<Stack>(module, "Stack")
      .def_ro("sections", &Stack::sections)
      .def("coordinates", [](const Stack& self) { return to_array(self.coordinates); });
  nb::class_<Mesh>(module, "Mesh")
      .def("vertices", [](const Mesh& self) { return to_array(self.vertices); })
      .def("faces", [](const Mesh& self) { return to_array(self.faces); });
  nb::class_<Meshes>(module, "Meshes")
      .def_ro("meshes", &Meshes::meshes)
      .def_ro("volumes", &Meshes::volumes);
  nb::class_<Trajectory>(module, "Trajectory")
      .def_ro("paga", &Trajectory::paga)
      .def_ro("groups", &Trajectory::groups)
      .def("pseudotime", [](const Trajectory& self) { return to_array(self.pseudotime); });
  nb::class_<Evaluation>(module, "Evaluation")
      .def_ro("scores", &Evaluation::scores)
      .def_ro("classes", &Evaluation::classes);
  nb::class_<Comparison>(module, "Comparison")
      .def_rw("tests", &Comparison::tests)
      .def_rw("values", &Comparison::values);
}

void bind_profiles(nb::module_& module, nb::class_<OpenStudy>& study) {
  module.def("read_gmt", &read_gmt);
  module.def("cell_type_likeness", &cell_type_likeness);
  nb::class_<Profiles>(module, "Profiles")
      .def_ro("bands", &Profiles::bands)
      .def_ro("profile", &Profiles::profile)
      .def_ro("features", &Profiles::features);
  study.def("profile", [](OpenStudy& self, const Keywords& keywords, const std::string& cell_types,
                          const Names& features) {
    const auto options = from_keywords<AxisOptions>(keywords);
    return self.job.compute([&] {
      const auto axes = find_axes(self.study, options, self.job.journal);
      if (axes.empty())
        fail("no domain is named; name one of: {}", list_names(self.study.domains().levels));
      return std::pair(cell_columns(axes[0]),
                       profile_along(self.study, axes[0], cell_types, features));
    });
  });
  study.def("compare", [](OpenStudy& self, const Shapes& shapes, const Keywords& keywords,
                          const Keywords& of_axes, const std::string& cell_types) {
    const auto options = from_keywords<CompareOptions>(keywords);
    const auto axes = from_keywords<AxisOptions>(of_axes);
    return self.job.compute([&] {
      Summaries summaries = self.study.summaries(shapes);
      summaries.zones = summarize_zones(self.study, axes, cell_types, self.job.journal);
      return compare(summaries, options, self.job.journal);
    });
  });
  study.def("gene_sets", [](OpenStudy& self, const GeneSets& sets) {
    return self.job.compute([&] {
      return score_gene_sets(self.study.dataset(), self.study.markers(), sets, self.job.journal);
    });
  });
}

void bind_report(nb::module_& module, nb::class_<OpenStudy>& study) {
  nb::class_<ReportContent>(module, "ReportContent")
      .def("__init__",
           [](ReportContent* self, const Keywords& keywords) {
             new (self) ReportContent(from_keywords<ReportContent>(keywords));
           })
      .def_rw("colors", &ReportContent::colors)
      .def_rw("comparison", &ReportContent::comparison)
      .def_rw("composition", &ReportContent::composition)
      .def_rw("tables", &ReportContent::tables)
      .def_rw("cell_columns", &ReportContent::cell_columns)
      .def_rw("sample_images", &ReportContent::sample_images)
      .def("set_registered", [](ReportContent& self, const InputMatrix<double>& positions) {
        self.registered = to_matrix(positions);
      });
  module.attr("report_tables") = Names(kReportTables.begin(), kReportTables.end());
  study.def("report",
            [](OpenStudy& self, const fs::path& path, bool force, const ReportContent& content) {
              self.job.run([&] {
                StagedFile file(path, force);
                write_file(file.path(), self.study.report(content));
                file.commit();
              });
            });
}

}  // namespace

void bind_analysis(nb::module_& module) {
  bind_results(module);
  module.def("check_domains", &check_domains);
  nb::class_<RunRecord>(module, "RunRecord")
      .def("__init__", [](RunRecord* self, const std::string& method, const std::string& version,
                          const Entries& settings, const Entries& choices, const Names& warnings) {
        new (self) RunRecord{
            {.settings = to_record(settings)}, version, method, to_record(choices), {}, warnings};
      });

  nb::class_<OpenStudy> study(module, "Study");
  study.def("__init__", open_study, nb::keep_alive<1, 7>())
      .def_prop_ro(
          "job", [](OpenStudy& self) -> Job& { return self.job; }, nb::rv_policy::reference)
      .def_prop_ro("dataset",
                   [](OpenStudy& self) -> const Dataset& { return self.study.dataset(); })
      .def_prop_ro("domains",
                   [](OpenStudy& self) -> const Categorical& { return self.study.domains(); })
      .def_prop_ro("kind", [](OpenStudy& self) { return name_of(self.study.kind()); })
      .def_prop_ro("seed", [](OpenStudy& self) { return self.study.options().seed; })
      .def("embedding", [](OpenStudy& self, const std::string& name) {
        return to_array(self.job.compute([&] { return self.study.embedding(name); }));
      });
  def_work(study, "markers", &Study::markers);
  def_work(study, "autocorrelation", &Study::autocorrelation);
  def_work(study, "overview", &Study::overview);
  def_work(study, "borders", &Study::borders);
  def_work<std::string>(study, "enrichment", &Study::enrichment);
  def_work<std::string>(study, "evaluate", &Study::evaluate);
  def_work<ShapeOptions>(study, "shapes", &Study::shapes);
  def_work<Shapes, Names>(study, "instance_expression", &Study::instance_expression);
  def_work(study, "pseudobulk", [](Study& self) { return self.summaries({}).expression; });
  def_work(study, "graph", [](Study& self) { return self.spatial().graph; });
  def_work(study, "distances", [](Study& self) {
    return measure_distances(self.dataset(), self.domains(), self.spatial());
  });
  def_work<std::string, TrajectoryOptions>(study, "trajectory", &Study::trajectory);
  def_work<StackOptions>(study, "stack", &Study::stack);
  def_work<StackOptions>(study, "meshes",
                         [](Study& self, const auto& options) { return self.meshes(options); });
  def_work<ReferenceOptions>(study, "reference", &Study::reference);
  bind_profiles(module, study);
  bind_report(module, study);
}

}  // namespace parcella::python
