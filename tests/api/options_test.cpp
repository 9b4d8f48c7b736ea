// Sees the public headers alone, as a program that uses the library does.
#include <gtest/gtest.h>

#include <cmath>
#include <set>
#include <string>

#include "tightfit/option_table.h"
#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

template <class Options>
void expect_own_names_and_fields() {
  Options options;
  std::set<std::string> names;
  std::set<Option::Field> fields;
  for (const OptionGroup& group : option_table(options)) {
    for (const Option& option : group.options) {
      EXPECT_TRUE(names.insert(option.name).second) << option.name;
      EXPECT_TRUE(fields.insert(option.field).second) << option.name;
    }
  }
}

template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(Options, EachHasItsOwnNameAndField) {
  expect_own_names_and_fields<TrainOptions>();
  expect_own_names_and_fields<PredictOptions>();
  expect_own_names_and_fields<EvaluateOptions>();
  expect_own_names_and_fields<TokenizeOptions>();
  expect_own_names_and_fields<DevicesOptions>();
}

TEST(Options, TheLibraryChecksThemAsTheCommandDoes) {
  TrainOptions options = {.model = "m", .train = {"t.csv"}, .columns = {.text = {"x"}, .label = {"y"}}, .out = "o"};
  options.optimisation.lr = std::nan("");
  EXPECT_TRUE(refusal_of([&] { train(options); }).starts_with("--lr"));
  const PredictorOptions half = {.models = {"m"}, .resources = {.device = "cpu", .precision = "f16"}};
  EXPECT_TRUE(refusal_of([&] { return Predictor(half); }).starts_with("--precision"));
}

}  // namespace
}  // namespace tightfit
