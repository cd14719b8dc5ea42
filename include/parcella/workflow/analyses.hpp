#pragma once

#include "parcella/analysis/margins.hpp"
#include "parcella/workflow/study.hpp"

// Each opens a result folder, and adds its files to it: all of them, or none.
namespace parcella {

struct DescribeOptions {
  StudyOptions study;
  Names skipped;
  std::string cell_types;
  std::string gene_sets;
  AxisOptions axes;
  ShapeOptions shapes;
  std::optional<double> outline_scale;
  Names measured;
  std::string embedding;
  TrajectoryOptions trajectory;
  StackOptions stack;
};

OptionTable options_of(DescribeOptions& options);

/// Returns the names of the files and folders.
Names describe_result(const DescribeOptions& options, Journal& journal,
                      const Invocation& call = {});

struct CompareResultOptions {
  StudyOptions study;
  CompareOptions compare;
  std::string sheet;
  std::string cell_types;
  AxisOptions axes;
  ShapeOptions shapes;
};

OptionTable options_of(CompareResultOptions& options);

/// Takes a cohort too.
Comparison compare_result(const CompareResultOptions& options, Journal& journal,
                          const Invocation& call = {});

struct EvaluateOptions {
  StudyOptions study;
  std::string truth;
};

OptionTable options_of(EvaluateOptions& options);

/// Takes a cohort too.
Evaluation evaluate_result(const EvaluateOptions& options, Journal& journal,
                           const Invocation& call = {});

struct ReportOptions {
  StudyOptions study;
  ReportContent content;
};

OptionTable options_of(ReportOptions& options);

/// Writes the page again, with any comparison that the folder has. Takes a cohort too.
void report_result(const ReportOptions& options, Journal& journal, const Invocation& call = {});

}  // namespace parcella
