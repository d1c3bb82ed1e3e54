#include "base/phrase.hpp"

#include <gtest/gtest.h>

#include "evinet/error.hpp"
#include "evinet/fit.hpp"
#include "model/model_data.hpp"

namespace evinet::testing {
namespace {

using Names = std::vector<std::string>;

std::string in_angles(const std::string& name) { return "<" + name + ">"; }

TEST(Phrase, SpellsOptionsAndLeavesValuesAlone) {
  const Phrase words = phrase("{max_weights} is {}, not {}; {}", "--seed {seed} {}", 2.5, phrase("see {layers}"));
  EXPECT_EQ(words.text(), "--max-weights is --seed {seed} {}, not 2.5; see --layers");
  EXPECT_EQ(words.text(in_angles), "<max_weights> is --seed {seed} {}, not 2.5; see <layers>");
  EXPECT_EQ(words.options(), (Names{"max_weights", "layers"}));
}

TEST(InputError, FromAStringIsAllCause) {
  static_assert(std::is_nothrow_copy_constructible_v<InputError>);
  for (const InputError& error : {InputError("Pass --seed."), InputError(std::string("Pass --seed."))}) {
    EXPECT_STREQ(static_cast<const std::runtime_error&>(error).what(), "Pass --seed.");
    EXPECT_EQ(error.fault().cause.text(in_angles), "Pass --seed.");
    EXPECT_EQ(error.fault().option, "");
  }
}

TEST(InputError, KeepsItsFieldsWhenWrapped) {
  const InputError inner("t.csv", phrase("it is wide."), phrase("Raise {max_weights}."));
  const InputError outer(inner.fault().within("Split 2").with_remedy(phrase("Or see {inputs}.")));
  EXPECT_STREQ(outer.what(), "Split 2: t.csv: it is wide. Raise --max-weights. Or see --inputs.");
  EXPECT_EQ(outer.fault().place, "Split 2: t.csv");
  EXPECT_EQ(outer.fault().option, "max_weights");
}

TEST(InputError, OfABadCellHasEveryField) {
  const Table table = parse_table("x,y\n1,1\n2,2\n3,4\n--seed,5\n5,7\n6,8\n", {}, "--t.csv");
  try {
    static_cast<void>(fit(table, {.target = {"y"}}));
    FAIL() << "the cell was accepted";
  } catch (const InputError& error) {
    const auto [place, cause, remedy, option] = error.fault();
    EXPECT_EQ(place, "--t.csv, line 5, column \"x\"");
    EXPECT_EQ(cause.text(in_angles), "\"--seed\" is not a number, though 5 of the column's other values are.");
    EXPECT_EQ(remedy.options(), (Names{"missing", "categorical", "ignore"}));
    EXPECT_EQ(option, "missing");
  }
}

TEST(Phrase, OfAWarningIsStoredWithFlagsAndCanBeSpelled) {
  const auto data = std::make_shared<ModelData>();
  data->record.warnings.emplace_back("--seed is a level.");
  data->record.warn(phrase("Raise {time_limit}."));
  EXPECT_EQ(data->record.warnings, (Names{"--seed is a level.", "Raise --time-limit."}));
  EXPECT_EQ(Model(data).warnings(in_angles), (Names{"--seed is a level.", "Raise <time_limit>."}));
}

}  // namespace
}  // namespace evinet::testing
