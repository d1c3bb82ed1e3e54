// Reads a table and prints the processor seconds that took. bench/reading.py drives it.
#include <ctime>
#include <iostream>

#include "evinet/error.hpp"
#include "evinet/table.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: bench_reading TABLE\n";
    return 2;
  }
  try {
    const std::clock_t start = std::clock();
    const evinet::Table table = evinet::read_table(argv[1]);
    std::cout << static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC << ' ' << table.rows() << '\n';
  } catch (const evinet::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
