// Prints the single-precision FLOP/s of all cores on nothing but independent multiply-adds.
#include <omp.h>
#include <stdio.h>

#ifdef __AVX512F__
enum { kLanes = 16 };
#elif defined(__AVX__)
enum { kLanes = 8 };
#else
enum { kLanes = 4 };
#endif
enum { kChains = 12, kRounds = 50000000 };
typedef float Vector __attribute__((vector_size(kLanes * sizeof(float))));

static volatile float opaque = 0.5F;  // Keeps the compiler from working the loop out.

static void multiply_and_add(void) {
  const Vector factor = (Vector){0} + opaque;
  Vector chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = factor + (float)i;
  for (int round = 0; round < kRounds; ++round) {
    for (int i = 0; i < kChains; ++i) chains[i] = chains[i] * factor + factor;
  }
  for (int i = 0; i < kChains; ++i) opaque = chains[i][0] / 2;
}

int main(void) {
  double best = 0;
  for (int trial = 0; trial < 5; ++trial) {
    const double start = omp_get_wtime();
#pragma omp parallel
    multiply_and_add();
    const double seconds = omp_get_wtime() - start;
    const double rate = 2.0 * kLanes * kChains * kRounds * omp_get_max_threads() / seconds;
    if (rate > best) best = rate;
  }
  printf("%g\n", best);
}
