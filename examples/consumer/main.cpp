// Fits noisy samples of sin(x), predicts at x = 1.5, and prints the best network's formula.
#include <cmath>
#include <evinet/error.hpp>
#include <evinet/export.hpp>
#include <evinet/fit.hpp>
#include <iostream>
#include <random>
#include <vector>

int main() {
  std::mt19937 generator(1);  // NOLINT(cert-msc*): the example should print the same on every run.
  std::normal_distribution<double> noise(0, 0.05);
  std::vector<double> x;
  std::vector<double> y;
  for (int row = 0; row < 100; ++row) {
    x.push_back(0.06 * row);
    y.push_back(std::sin(x.back()) + noise(generator));
  }

  try {
    const evinet::Table table({{"x", x}, {"y", y}});  // Or evinet::read_table("data.csv").
    evinet::FitOptions options;
    options.target = {"y"};
    options.preset = evinet::Preset::fast;
    const evinet::Model model = evinet::fit(table, options);

    const evinet::Table query(std::vector<evinet::NamedColumn>{{"x", std::vector{1.5}}});
    const evinet::TargetPrediction predicted = model.predict(query).targets.front();
    std::cout << "at x = 1.5: " << predicted.mean[0] << " +- " << predicted.sd[0] << '\n'
              << evinet::export_model(model, evinet::ExportFormat::formula);
  } catch (const evinet::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
