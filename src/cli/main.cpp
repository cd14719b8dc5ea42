#include "cli/run.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): `run` reports every error itself.
int main(int argc, char** argv) {
  return parcella::cli::run({argv + 1, argv + argc}, {});
}
