#include <parcella/io/read.hpp>
#include <parcella/methods/scgp.hpp>
#include <parcella/simulate/simulate.hpp>

// Finds five domains in the file given, or else in a simulated cohort.
int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  parcella::Journal journal;
  const parcella::Dataset dataset =
      argc > 1 ? parcella::read_inputs({argv[1]}, {}, journal) : parcella::simulate();
  const parcella::Tissue tissue = parcella::prepare_tissue(dataset, {}, journal);
  const auto result = parcella::scgp(tissue, {.n_domains = {5}}, parcella::kDefaultSeed, journal);
  return result.domains.levels.size() == 5 ? 0 : 1;
}
