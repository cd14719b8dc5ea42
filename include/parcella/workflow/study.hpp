#pragma once

#include "parcella/analysis/evaluate.hpp"
#include "parcella/analysis/meshes.hpp"
#include "parcella/analysis/trajectory.hpp"
#include "parcella/methods/reference.hpp"
#include "parcella/report/report.hpp"
#include "parcella/workflow/invocation.hpp"

namespace parcella {

struct StudyOptions {
  std::string folder;
  std::string domains;   ///< A column to take instead of the result's domains.
  std::string features;  ///< As in ReadOptions, or "X". By default as `Need` says.
  TissueOptions tissue;  ///< What is not given is as in the run.
};

OptionTable options_of(StudyOptions& options);

/// Which values a piece of work reads, unless the user names others.
enum class Need {
  nothing,
  /// The run's matrix, or the main one where the run used an embedding or cell types. The dataset
  /// has no features if there is none.
  measurements,
  anything,      ///< The measurements or, where there are none, what the run used.
  run_features,  ///< What the run used.
};
inline Names choices(Need /*tag*/) {
  return {"nothing", "measurements", "anything", "run-features"};
}

/// Cells with their domains, from a result folder or an AnnData, to be analysed with the settings
/// of the run that found them. What several analyses share is computed once, on first use.
class Study {
 public:
  /// Gives the result with those features, as ReadOptions names them; any will do for none.
  using Load = std::function<LoadedResult(const std::optional<std::string>& features)>;

  /// Of the result folder that `options` names.
  Study(const StudyOptions& options, Need need, Journal& journal, const Invocation& call = {});
  Study(const Record& run_settings, const Load& load, const StudyOptions& options, Need need,
        Journal& journal, const Invocation& call);

  const Dataset& dataset() const { return loaded_.dataset; }
  const DomainResult& result() const { return loaded_.result; }
  const RunRecord& run() const { return loaded_.run; }
  const Categorical& domains() const { return domains_; }
  const TissueOptions& options() const { return options_; }
  bool has_values() const { return dataset().values.cols > 0; }
  ValueKind kind() const {
    return has_values() ? options_.features.normalize : ValueKind::embedding;
  }
  Categorical column(const std::string& name) const;

  /// Over all cells, in input order.
  const SpatialGraph& spatial();
  /// Throws InputError if there are no values.
  const Expression& expression();
  const Table& markers();

  Table overview();
  Table borders();
  Table autocorrelation();
  /// The column that the run took cell types from, else one named like "cell_type", else none.
  std::string cell_type_column() const;
  Table enrichment(const std::string& cell_types) const;
  Shapes shapes(const ShapeOptions& options);
  Table instance_expression(const Shapes& shapes, const Names& features);
  Summaries summaries(const Shapes& shapes) const;
  Evaluation evaluate(const std::string& truth);

  /// The named one; by default the method's own or the run's input. Without those, or where
  /// the user chose values, the features that methods would cluster.
  Matrix<float> embedding(std::string name = {}) const;
  Trajectory trajectory(const std::string& embedding_name, TrajectoryOptions options) const;
  Stack stack(const StackOptions& options) const;
  /// Of serial sections or volumes; none for flat samples. `stack` receives the former.
  Meshes meshes(const StackOptions& options, Stack* stack = nullptr);

  Reference reference(const ReferenceOptions& options) const;
  /// The page. The run and the kind of values are filled in.
  std::string report(ReportContent content) const;

 private:
  /// The part of the run's features after `slot`, such as "obs/", if it starts so.
  std::string run_input(std::string_view slot) const;

  Journal& journal_;
  std::string run_features_;
  std::string domains_column_;
  bool names_features_;  ///< Whether the user chose the values.
  LoadedResult loaded_;
  Categorical domains_;
  Record given_;
  TissueOptions options_;
  std::optional<SpatialGraph> spatial_;
  std::optional<Expression> expression_;
  std::optional<Table> markers_;
};

}  // namespace parcella
