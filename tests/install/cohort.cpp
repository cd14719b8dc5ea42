#include <fstream>
#include <parcella/cohort/cohort.hpp>
#include <parcella/simulate/simulate.hpp>
#include <parcella/store/h5ad_writer.hpp>
#include <parcella/workflow/analyses.hpp>

// Labels a simulated cohort in the folder given, describes one sample and compares the groups.
int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  std::filesystem::create_directories(folder);
  parcella::write_h5ad(folder / "cells.h5ad", parcella::simulate({.cells = 500}));
  std::ofstream sheet(folder / "sheet.csv");
  sheet << "sample,path\n";
  for (int sample = 1; sample <= 6; ++sample) sheet << "sample_" << sample << ",cells.h5ad\n";
  sheet.close();

  parcella::Journal journal;
  const std::filesystem::path out = folder / "out";
  parcella::run_cohort({.sheet = folder / "sheet.csv", .output = {.folder = out}, .n_domains = 5},
                       journal);
  const parcella::Names files =
      parcella::describe_result({.study = {.folder = out / "samples/sample_1"}}, journal);
  const parcella::Comparison comparison =
      parcella::compare_result({.study = {.folder = out}, .compare = {.by = "condition"}}, journal);
  return parcella::contains(files, "markers.csv") && comparison.tests.rows() > 0 ? 0 : 1;
}
