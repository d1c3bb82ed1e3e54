#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include "base/files.hpp"
#include "base/parse.hpp"
#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/cross_validation.hpp"
#include "evinet/error.hpp"
#include "model/predictive.hpp"
#include "rules/random.hpp"
#include "table/encoding.hpp"
#include "table/lines.hpp"
#include "table/repeats.hpp"

namespace evinet {
namespace {

constexpr std::size_t kMaxSplitFileBytes = std::size_t{1} << 30U;
constexpr int kNoTarget = -1;

/// For each row, its class; 0 for a numeric target; kNoTarget if it has none.
std::vector<int> row_strata(const Table& table, const Encoding& encoding) {
  const std::vector<int> rows = rows_with_target(encoding, table);
  const Matrix targets = encoding.classifies() ? encode_classes(encoding, table, rows) : Matrix();
  std::vector<int> strata(table.rows(), kNoTarget);
  for (int row = 0; row < std::ssize(rows); ++row) {
    strata[rows[row]] = targets.empty() ? 0 : encoded_class(targets, row).value_or(kNoTarget);
  }
  return strata;
}

/// The rows with a target, in sets that a fold must take whole: groups, or else copies or readings of one specimen if
/// those are common.
std::vector<std::vector<int>> inseparable_rows(const Table& table, const Encoding& encoding, int folds) {
  // Tuned on hard inputs.
  constexpr double kMostDistinct = 0.8;
  const std::vector<int> rows = rows_with_target(encoding, table);
  const Repeats repeats = find_repeats(encoding, table, rows);
  const std::vector<int>& labels = repeats.groups.empty() ? repeats.originals : repeats.groups;
  std::map<int, std::vector<int>> by_label;
  for (int place = 0; place < labels.size(); ++place) by_label[labels[place]].push_back(rows[place]);
  std::vector<std::vector<int>> sets;
  if (encoding.column_with(ColumnRole::group) != nullptr ||
      (std::ssize(by_label) >= folds &&
       static_cast<double>(by_label.size()) <= kMostDistinct * static_cast<double>(rows.size()))) {
    for (auto& [label, own] : by_label) sets.push_back(std::move(own));
  } else {
    for (const int row : rows) sets.push_back({row});
  }
  return sets;
}

/// Deals the sets out, one class after another, each to the fold with the fewest rows. So folds of single rows differ
/// by at most one in all and in each class.
std::vector<Split> random_folds(const Table& table, const Encoding& encoding, const std::vector<int>& strata, int folds,
                                std::uint64_t seed) {
  std::vector<std::vector<int>> sets = inseparable_rows(table, encoding, std::max(folds, 2));
  if (folds < 2 || folds > std::ssize(sets)) {
    throw InputError(phrase("{folds} is {}, but must be from 2 to the number of {}, {}.", folds,
                            encoding.column_with(ColumnRole::group) != nullptr ? "groups" : "rows with a target",
                            sets.size()));
  }
  constexpr int kFoldStream = 0xf01d;
  Random(derive_key(seed, kFoldStream)).shuffle(sets);
  std::ranges::stable_sort(sets, {}, [&](const std::vector<int>& set) { return strata[set.front()]; });
  std::vector<Split> splits(folds);
  std::set<std::pair<std::size_t, int>> by_size;
  for (int fold = 0; fold < folds; ++fold) by_size.emplace(0, fold);
  for (const std::vector<int>& set : sets) {
    const int fold = by_size.extract(by_size.begin()).value().second;
    splits[fold].test.insert(splits[fold].test.end(), set.begin(), set.end());
    by_size.emplace(splits[fold].test.size(), fold);
  }
  return splits;
}

std::vector<Split> listed_folds(const Table& table, const std::string& path, const std::optional<std::string>& name) {
  // The data may be their own fold file, and were read with options such as --sheet.
  std::error_code ignored;
  const Table folds = std::filesystem::equivalent(path, table.source(), ignored) ? table : read_table(path);
  if (!name && folds.columns() > 1) {
    throw InputError(phrase("{} has {} columns.", folds.source(), folds.columns()),
                     phrase("Name the one with the folds, as in {fold_column} {}.", printable(folds.name(0))));
  }
  const int column = name ? folds.column(*name) : 0;
  if (folds.rows() != table.rows()) {
    throw InputError(
        phrase("{} has {}, but {} has {}.", folds.source(), counted(folds.rows(), "row"), table.source(), table.rows()),
        phrase("A fold file needs one row for each row of the table."));
  }
  // Numbers sort by value and before text; "1" and "1.0" are one fold.
  std::map<std::pair<std::string, double>, Split> by_value;
  for (int row = 0; row < folds.rows(); ++row) {
    const std::string text = folds.text(row, column);
    if (text.empty())
      throw InputError(folds.place(row), phrase("the fold is empty."), phrase("Give every row a fold."));
    const std::optional<double> number = parse_exactly<double>(text);
    Split& split = by_value[{number ? "" : folded(text), number.value_or(0)}];
    if (split.test.empty()) split.name = text;
    split.test.push_back(row);
  }
  std::vector<Split> splits;
  splits.reserve(by_value.size());
  for (auto& [value, split] : by_value) splits.push_back(std::move(split));
  return splits;
}

std::vector<Split> listed_splits(const Table& table, const std::string& path) {
  std::string text = read_file(path, kMaxSplitFileBytes);
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  std::replace(text.begin(), text.end(), ',', ' ');
  std::istringstream lines(text);
  std::vector<Split> splits;
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    std::vector<int> test;
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      const std::optional<int> row = parse_exactly<int>(word);
      if (!row || *row < 0 || *row >= table.rows()) {
        throw InputError(line_place(input_name(path), number),
                         phrase("{} is not a row of {}.", in_quotes(word), table.source()),
                         phrase("List test rows from 0 to {}.", table.rows() - 1));
      }
      test.push_back(*row);
    }
    std::sort(test.begin(), test.end());
    if (const auto twice = std::adjacent_find(test.begin(), test.end()); twice != test.end()) {
      throw InputError(line_place(input_name(path), number), phrase("row {} is listed twice.", *twice),
                       phrase("List each test row once."));
    }
    if (!test.empty()) splits.push_back({.test = std::move(test)});
  }
  if (splits.empty())
    throw InputError(phrase("{} is empty.", input_name(path)), phrase("List each split's test rows on a line."));
  return splits;
}

std::vector<Split> splits_in_file(const Table& table, const SplitOptions& how) {
  try {
    return how.fold_file ? listed_folds(table, *how.fold_file, how.fold_column) : listed_splits(table, *how.splits);
  } catch (const InputError& error) {
    Fault fault = error.fault();
    fault.option = how.fold_file ? "fold_file" : "splits";
    throw InputError(fault);
  }
}

void check_split_options(const SplitOptions& how) {
  if ((how.folds ? 1 : 0) + (how.fold_file ? 1 : 0) + (how.splits ? 1 : 0) > 1) {
    throw InputError(phrase("{folds}, {fold_file} and {splits} each split the table their own way."),
                     phrase("Give one of them."));
  }
  if (how.fold_column && !how.fold_file)
    throw InputError(phrase("{fold_column} names a column of a fold file."), phrase("Add {fold_file}."));
  if (how.first && *how.first < 1) throw InputError(phrase("{first} is {}, but must be 1 or more.", *how.first));
}

/// `left` counts the whole table's rows in each stratum.
void check_split(const Split& split, const std::vector<int>& strata, std::map<int, int> left, bool classifies) {
  const auto refuse = [&](const char* cause, Pattern<0> remedy) {
    throw InputError(phrase("Split {} {}.", printable(split.name), cause), phrase(remedy));
  };
  int tested = 0;
  for (const int row : split.test) {
    if (strata[row] == kNoTarget) continue;
    ++tested;
    if (--left[strata[row]] == 0) left.erase(strata[row]);
  }
  if (tested == 0) refuse("has no test row with a target", "Split the table another way.");
  if (left.empty()) refuse("leaves no row to train on", "Split the table another way.");
  if (classifies && left.size() == 1) {
    refuse("leaves only one class to train on", "Two classes must each have rows in more than one fold.");
  }
}

}  // namespace

std::vector<Split> make_splits(const Table& table, const FitOptions& options, const SplitOptions& how) {
  check_split_options(how);
  const Encoding encoding = learn_encoding(table, options);
  const std::vector<int> strata = row_strata(table, encoding);
  std::vector<Split> splits =
      how.fold_file || how.splits
          ? splits_in_file(table, how)
          : random_folds(table, encoding, strata, how.folds.value_or(kDefaultFolds), options.seed);
  if (how.first && *how.first < std::ssize(splits)) splits.resize(*how.first);

  std::map<int, int> counts;
  for (const int stratum : strata) ++counts[stratum];
  counts.erase(kNoTarget);
  for (int number = 0; number < std::ssize(splits); ++number) {
    Split& split = splits[number];
    split.number = number;
    if (split.name.empty()) split.name = std::to_string(number);
    std::sort(split.test.begin(), split.test.end());
    check_split(split, strata, counts, encoding.classifies());
  }
  return splits;
}

}  // namespace evinet
