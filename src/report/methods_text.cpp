#include "report/methods_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "parcella/core/choice.hpp"
#include "parcella/core/chosen.hpp"
#include "parcella/core/names.hpp"
#include "parcella/methods/extension.hpp"
#include "parcella/methods/partition.hpp"
#include "parcella/methods/scgp.hpp"
#include "parcella/methods/sgae.hpp"
#include "report/edits_text.hpp"

namespace parcella {
namespace {

constexpr const char* kScgpPaper =
    "Wu Z, Kondo A, McGrady M, et al. Discovery and generalization of tissue structures from "
    "spatial omics data. Cell Reports Methods 4(8):100838, 2024. doi:10.1016/j.crmeth.2024.100838";
constexpr const char* kSgaePaper =
    "Cao et al. Deciphering spatial domains from spatially resolved transcriptomics with Siamese "
    "graph autoencoder. GigaScience, 2024.";

using Names = std::vector<std::string>;

class Writer {
 public:
  Writer(const RunRecord& run, const DomainResult& result) : run_(run), result_(result) {
    const Names layouts = run_.choices[chosen::kLayouts].value_or(Names{"cells"});
    const auto is_grid = [](const std::string& name) {
      return name == "hexagonal" || name == "square";
    };
    unit_ = std::all_of(layouts.begin(), layouts.end(), is_grid) ? "spot" : "cell";
  }

  void opening(const Census& census) {
    const std::string cells = fmt::format("{} of {}", counted(census.cells, unit_),
                                          counted(census.samples.size(), "sample"));
    const std::string domains = counted(census.domains_present(), "domain");
    if (result_.method.empty()) {
      return say("Labels that divide the {} into {} were summarised with Parcella {}.", cells,
                 domains, run_.version);
    }
    say("The {} were divided into {} with Parcella {} (seed {}).", cells, domains, run_.version,
        asked<TissueOptions>().seed);
  }

  void features() {
    if (result_.method == "extend") return say("The values were prepared as for the reference.");
    const std::string values = run_.choices[chosen::kValues].value_or("");
    if (values == name_of(ValueKind::counts)) {
      say("Each {}'s counts were scaled to a common total and log-transformed.", unit_);
    } else if (values == name_of(ValueKind::intensities)) {
      say("Intensities were arcsinh-transformed and standardised per marker.");
    } else if (values == name_of(ValueKind::normalized)) {
      say("The values were taken as already normalised.");
    } else if (values == name_of(ValueKind::embedding)) {
      say("A precomputed embedding served as the features.");
    } else if (values == name_of(ValueKind::cell_types)) {
      say("Each cell was described by the mix of cell types around it.");
    }
    const auto components = run_.choices[chosen::kComponents];
    if (const auto used = run_.choices[chosen::kFeaturesUsed]; used && components) {
      say("The features were {} of {}.", counted(*components, "principal component"),
          counted(*used, values == name_of(ValueKind::counts) ? "gene" : "variable"));
    }
    const std::string correction = run_.choices[chosen::kBatchCorrection].value_or("");
    const std::string key = asked<TissueOptions>().features.batch_key;
    const std::string batches = key.empty() ? "samples" : fmt::format("batches ({})", key);
    if (correction == "on") {
      say("Differences between {} were removed as far as their shared cell states showed them.",
          batches);
    } else if (correction == "standardize") {
      say("The {} were standardised separately.", batches);
    }
  }

  void spatial_graph() {
    static const std::map<std::string, std::string> kWays = {
        {"cells", "by Delaunay triangulation, less its long edges"},
        {"hexagonal", "as the six adjacent spots"},
        {"square", "as the four adjacent bins"},
        {"volume", "as the nearest cells in three dimensions"}};
    Names ways;
    for (const std::string& layout : run_.choices[chosen::kLayouts].value_or(Names())) {
      if (kWays.contains(layout)) ways.push_back(kWays.at(layout));
    }
    if (ways.empty()) return;
    say("Spatial neighbours were found within each sample {}.", fmt::join(ways, ", or "));
  }

  void method(const std::string& name) {
    discovery(name);
    if (name == "extend") extension();
    if (name == "cohort") cohort();
    if (result_.tables.contains("k_evidence")) {
      say("The number of domains was chosen from the data.");
    }
    if (const std::string within = asked<PartitionOptions>().within; !within.empty()) {
      say("Only the cells of the earlier domain {} were divided.", within);
    }
  }

  void edits() { sentences_.append_range(describe_edits(result_, unit_)); }

  void markers(std::size_t tested, std::size_t assigned) {
    say("Markers were ranked by Wilcoxon's rank-sum test of each domain against all others, with "
        "Benjamini-Hochberg adjustment{}.",
        tested < assigned ? ", in a random draw of " + counted(tested, unit_) : "");
  }

  void comparison(const Table& tests) {
    if (tests.rows() == 0) return;
    say("Groups ({}) were compared by the {} test, two-sided, with samples or donors and never "
        "cells as replicates; p-values were adjusted by the Benjamini-Hochberg method within each "
        "family of measures.",
        fmt::join(to_categorical(tests.at("by")).levels, ", "),
        fmt::join(to_categorical(tests.at("test")).levels, " or "));
  }

  MethodsText finish() {
    return {unit_, fmt::format("{}", fmt::join(sentences_, " ")), std::move(references_)};
  }

 private:
  void discovery(const std::string& name) {
    if (name == "scgp") scgp();
    if (name == "partition") partition();
    if (name == "sgae") sgae();
  }

  void scgp() {
    const auto options = asked<ScgpOptions>();
    const auto resolution = run_.choices[chosen::kResolution];
    say("Domains were found by spatial cellular graph partitioning (SCGP) {}: each {} was joined "
        "to {}its {} nearest in feature space, edges were weighted by inverse feature distance, "
        "and the graph "
        "was cut by the Leiden algorithm on the constant Potts model{}.",
        cite(kScgpPaper), unit_, options.spatial_edges ? "its spatial neighbours and to " : "",
        options.neighbors, resolution ? fmt::format(" (resolution {:.3g})", *resolution) : "");
    variant(options.variant);
    if (options.smooth_rounds != 0) smoothing();
  }

  void partition() {
    const auto rounds = run_.choices[chosen::kSmoothingRounds];
    say("The features were projected on their most spatially autocorrelated factors and smoothed "
        "over the spatial graph, at the scale that best predicted hidden {}s{}.",
        unit_, rounds ? fmt::format(" ({})", counted(*rounds, "round")) : "");
    if (const double pool = run_.choices[chosen::kCellsPerPool].value_or(1); pool > 1) {
      say("Neighbouring {}s were pooled, about {:.0f} at a time.", unit_, pool);
    }
    say("The domains are the consensus of Gaussian mixtures fitted around that scale, and a {}'s "
        "confidence is their agreement on it.",
        unit_);
  }

  void sgae() {
    static const std::map<Clustering, std::string> kWays = {
        {Clustering::mixture, "a Gaussian mixture"},
        {Clustering::kmeans, "k-means"},
        {Clustering::leiden, "the Leiden algorithm"}};
    const auto options = asked<SgaeOptions>();
    say("The {}s were embedded by a Siamese graph autoencoder (SGAE) {}, trained on two views of "
        "the spatial graph, and the embedding was clustered by {}.",
        unit_, cite(kSgaePaper), kWays.at(clustering_of(options)));
    variant(options.variant);
    if (options.refine) smoothing();
  }

  void extension() {
    if (asked<ExtensionOptions>().variant == Variant::paper) {
      say("The domains of a reference were carried to each sample by SCGP-Extension {}: the Leiden "
          "algorithm, run around fixed pseudo-nodes that stand for the reference.",
          cite(kScgpPaper));
    } else {
      say("The domains of a reference were carried to each sample by a discriminant adapted to it, "
          "in the manner of "
          "SCGP-Extension {}.",
          cite(kScgpPaper));
    }
    if (const auto novel = result_.tables.find("novel_domains");
        novel != result_.tables.end() && novel->second.rows() > 0) {
      say("Tissue that matched none of them was compared across samples and formed {}.",
          counted(novel->second.rows(), "novel domain"));
    }
  }

  void cohort() {
    if (const auto method = run_.choices[chosen::kReferenceMethod]) {
      say("A reference was first made from part of the cohort.");
      discovery(*method);
    }
    extension();
  }

  void variant(Variant chosen) {
    say("Settings that were not given were {}.",
        chosen == Variant::paper ? "those of that paper" : "Parcella's, not that paper's");
  }

  void smoothing() { say("Each {} then took the label of most of its spatial neighbours.", unit_); }

  template <class Options>
  Options asked() const {
    return options_from<Options>(run_.settings);
  }

  std::string cite(const char* source) {
    const auto at = std::find(references_.begin(), references_.end(), source) - references_.begin();
    if (at == std::ssize(references_)) references_.emplace_back(source);
    return fmt::format("[{}]", at + 1);
  }

  template <class... Args>
  void say(fmt::format_string<Args...> sentence, Args&&... args) {
    sentences_.push_back(fmt::format(sentence, std::forward<Args>(args)...));
  }

  const RunRecord& run_;
  const DomainResult& result_;
  std::string unit_;
  Names sentences_;
  Names references_;
};

}  // namespace

MethodsText describe_methods(const ReportContent& content, const DomainResult& result,
                             const Census& census, std::size_t marker_cells) {
  Writer writer(content.run, result);
  writer.opening(census);
  writer.features();
  writer.spatial_graph();
  writer.method(result.method);
  writer.edits();
  if (marker_cells > 0) writer.markers(marker_cells, census.assigned);
  writer.comparison(content.comparison.tests);
  return writer.finish();
}

}  // namespace parcella
