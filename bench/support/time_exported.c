/* Times an exported model.c on the rows of doubles on standard input. Prints microseconds of CPU time for a row,
 * without and with the standard deviation. bench/prediction.py builds and runs it. */
#include <stdio.h>
#include <time.h>

#define EVINET_DECLARATIONS_ONLY
#include "model.c"

enum { kMostRows = 4096, kPasses = 50, kTries = 7 };

static double rows[kMostRows][EVINET_INPUTS];

static double microseconds(size_t count, double* sd) {
  double least = 1e9, mean[EVINET_OUTPUTS];
  for (int attempt = 0; attempt < kTries; ++attempt) {
    const clock_t start = clock();
    for (int pass = 0; pass < kPasses; ++pass) {
      for (size_t row = 0; row < count; ++row) evinet_predict(rows[row], mean, sd);
    }
    const double each = 1e6 * (double)(clock() - start) / CLOCKS_PER_SEC / kPasses / (double)count;
    if (each < least) least = each;
  }
  return least;
}

int main(void) {
  double sd[EVINET_OUTPUTS];
  const size_t count = fread(rows, sizeof rows[0], kMostRows, stdin);
  printf("%f %f\n", microseconds(count, 0), microseconds(count, sd));
  return count == 0;
}
