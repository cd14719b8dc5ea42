// The steps of the methods one by one, for the tests and benchmarks that compare them with others.

#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "parcella/cluster/kmeans.hpp"
#include "parcella/cluster/leiden.hpp"
#include "parcella/cluster/mixture.hpp"
#include "parcella/graph/delaunay.hpp"
#include "parcella/methods/scgp.hpp"

namespace parcella::python {
namespace {

Array<Index> to_pairs(const std::vector<Edge>& edges) {
  Matrix<Index> pairs(edges.size(), 2);
  for (std::size_t i = 0; i < edges.size(); ++i) {
    pairs(i, 0) = edges[i].from;
    pairs(i, 1) = edges[i].to;
  }
  return to_array(std::move(pairs));
}

void bind_graphs(nb::module_& steps) {
  nb::class_<Graph>(steps, "Graph")
      .def("edges", [](const Graph& self) { return to_pairs(self.edges()); })
      .def("csr", [](const Graph& self) {
        return std::tuple(to_array(self.weights), to_array(self.targets), to_array(self.offsets));
      });
  nb::class_<Tissue>(steps, "Tissue")
      .def("__init__",
           [](Tissue* self, const Dataset& dataset, const Keywords& keywords, Job& job) {
             const auto options = from_keywords<TissueOptions>(keywords);
             new (self)
                 Tissue(job.compute([&] { return prepare_tissue(dataset, options, job.journal); }));
           })
      .def("cells", [](const Tissue& self) { return to_array(self.cells); })
      .def("features", [](const Tissue& self) { return to_array(self.features); })
      .def("spatial_graph", [](const Tissue& self) { return self.spatial.graph; })
      .def("scgp_graph", [](const Tissue& self, std::size_t count, Seed seed) {
        const auto similar = feature_neighbors(self.features, count, seed);
        return scgp_graph(self.spatial.graph, self.features, similar, count);
      });
  steps.def("delaunay_edges", [](const InputMatrix<double>& points) {
    return to_pairs(delaunay_edges(to_matrix(points)));
  });
  steps.def(
      "feature_neighbors", [](const InputMatrix<float>& points, std::size_t count, Seed seed) {
        Neighbors found = feature_neighbors(to_matrix(points), count, seed);
        return std::pair(to_array(std::move(found.indices)), to_array(std::move(found.distances)));
      });
}

void bind_clustering(nb::module_& steps) {
  steps.def("leiden", [](const Graph& graph, bool modularity, double resolution, Seed seed) {
    const auto objective = modularity ? Objective::modularity : Objective::potts;
    auto found = leiden(graph, {.objective = objective, .resolution = resolution, .seed = seed});
    return std::pair(to_array(std::move(found.labels)), found.quality);
  });
  steps.def("kmeans", [](const InputMatrix<float>& points, std::size_t count) {
    auto found = kmeans(to_matrix(points), count, {});
    return std::pair(to_array(std::move(found.labels)), found.inertia);
  });
  steps.def("mixture", [](const InputMatrix<float>& points, std::size_t count) {
    auto found = fit_mixture(to_matrix(points), count, {});
    return std::pair(to_array(std::move(found.labels)), found.log_likelihood);
  });
}

}  // namespace

void bind_steps(nb::module_& module) {
  bind_graphs(module);
  bind_clustering(module);
}

}  // namespace parcella::python
