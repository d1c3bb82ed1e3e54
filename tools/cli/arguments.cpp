// The only file that includes CLI11, which is slow to compile.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <sstream>

#include "base/parse.hpp"
#include "base/words.hpp"
#include "commands.hpp"
#include "console.hpp"

namespace evinet::cli {
namespace {

constexpr std::size_t kHelpIndent = 30;
constexpr std::size_t kHelpWidth = 100;

using Items = std::vector<std::string>;
using Setter = std::function<void(const std::string&)>;

/// `text` in lines that fit beside the options' names.
std::string wrapped(const std::string& text) {
  std::istringstream words(text);
  std::string lines;
  std::size_t line_start = 0;
  for (std::string word; words >> word; lines += word) {
    if (lines.empty()) continue;
    const bool full = kHelpIndent + lines.size() - line_start + word.size() >= kHelpWidth;
    lines += full ? '\n' : ' ';
    if (full) line_start = lines.size();
  }
  return lines;
}

/// An option's default, as in "16; 1 for fixed" or "12 for auto, else 24" where the methods differ.
std::string default_text(const std::string& name) {
  if (const auto constant = option_text({}, name)) return *constant;
  const std::string usual = option_text(with_preset({}), name).value_or("");
  std::map<std::string, std::vector<std::string>> methods_by_value;
  const auto others = {"evolve", "grow", "fixed"};
  for (const char* method : others) {
    FitOptions options;
    set_option(options, "method", method);
    options = with_preset(options);
    const std::string own = option_text(options, name).value_or(usual);
    if (own != usual) methods_by_value[own].emplace_back(method);
  }
  std::string text = usual;
  for (const auto& [value, methods] : methods_by_value) {
    if (methods.size() == others.size() && !usual.empty()) return fmt::format("{} for auto, else {}", usual, value);
    text += fmt::format("{}{} for {}", text.empty() ? "" : "; ", value, fmt::join(methods, ", "));
  }
  return text;
}

template <class T>
T number_argument(const char* flag, const std::string& text) {
  if (const std::optional<T> number = parse_exactly<T>(text)) return *number;
  throw InputError(
      fmt::format("{} is {}, but must be a {}number.", flag, in_quotes(text), std::is_integral_v<T> ? "whole " : ""));
}

/// Declares the arguments of one command.
class Command {
 public:
  Command(CLI::App& program, Arguments& arguments, const char* name, const char* purpose, const char* example,
          int (*run)(const Arguments&))
      : app_(*program.add_subcommand(name, purpose)), arguments_(arguments) {
    app_.footer(fmt::format("Example:\n  evinet {} {}", name, example));
    app_.callback([&arguments, run] { arguments.command = run; });
    add_common_flags(app_, arguments);
  }

  static void add_common_flags(CLI::App& app, Arguments& arguments) {
    app.set_version_flag("--version", fmt::format("evinet {}", version()), "Print the version and exit");
    app.add_flag_callback(
        "-q,--quiet", [&arguments] { arguments.quiet = true; }, "Print no progress and no warnings");
  }

  /// An option with a value, or a positional argument.
  CLI::Option* value(const std::string& flag, const std::string& value_name, const std::string& help,
                     const Setter& set) {
    const CLI::callback_t callback = [set, flag](const CLI::results_t& given) {
      if (given.size() > 1) throw CLI::ValidationError(flag.substr(flag.find(',') + 1) + " may be given only once");
      set(given.front());
      return true;
    };
    return app_.add_option(flag, callback, wrapped(help))->type_name(value_name)->take_all();
  }

  /// An option that may be given several times.
  CLI::Option* repeated(const std::string& flag, const std::string& value_name, const std::string& help,
                        const std::function<void(const Items&)>& set) {
    const CLI::callback_t callback = [set](const CLI::results_t& given) {
      set(given);
      return true;
    };
    return app_.add_option(flag, callback, wrapped(help))->type_name(value_name)->take_all();
  }

  /// A list, likewise.
  CLI::Option* items(const std::string& flag, const std::string& value_name, const std::string& help,
                     const std::function<void(const Items&)>& set) {
    return repeated(flag, value_name, help, [set](const Items& given) {
      Items all;
      for (const std::string& list : given) std::ranges::move(split_list(list), std::back_inserter(all));
      set(all);
    });
  }

  template <class Place>
  CLI::Option* text(const char* flag, const char* value_name, const std::string& help, Place& place) {
    return value(flag, value_name, help, [&place](const std::string& given) { place = given; });
  }

  CLI::Option* integer(const char* flag, const std::string& help, std::optional<int>& place) {
    return value(flag, "N", help,
                 [&place, flag](const std::string& given) { place = number_argument<int>(flag, given); });
  }

  CLI::Option* list(const char* flag, const char* value_name, const char* help, Items& place) {
    return items(flag, value_name, help, [&place](const Items& given) { place = given; });
  }

  void flag(const char* name, const char* help, bool& place) { app_.add_flag(name, place, wrapped(help)); }

  void json() { flag("--json", "Print one JSON object", arguments_.json); }

  CLI::Option* out(const char* help) { return text("-o,--out", "FILE", help, arguments_.out); }

  void model() {
    text("MODEL", "", "A model that fit saved, or - for standard input", arguments_.model)->required();
    integer("--size", "Use the best network of at most N weights, alone; show lists the sizes", arguments_.size);
  }

  CLI::Option* table(const char* help) {
    ReadOptions& read = arguments_.read;
    const Setter set_header = [&read](const std::string& given) {
      if (given != "yes" && given != "no")
        throw InputError("--header is " + in_quotes(given) + ", but must be yes or no.");
      read.header = given == "yes";
    };
    for (CLI::Option* option :
         {text("--sheet", "NAME", "The sheet of an .xlsx workbook; the first unless given", read.sheet),
          text("--encoding", "NAME", "Of text, such as windows-1252 or latin-1 [default: " + read.encoding + "]",
               read.encoding),
          text("--delimiter", "CHAR", "One character, tab or space", read.delimiter),
          text("--decimal", "CHAR", "The decimal mark: a point or a comma", read.decimal),
          value("--header", "yes|no", "Whether the first row names the columns; if not they are 1, 2, ...", set_header),
          integer("--skip", "Lines to pass over before the header", read.skip),
          text("--date-order", "ORDER", "dmy, mdy or ymd, for dates such as 01/02/03", read.date_order),
          list("--missing", "TEXT,...", "More cells that mean no value, such as -999", read.missing)}) {
      option->group("Reading the table (as the table shows, unless given)");
    }
    return text("TABLE", "", fmt::format("{}: text, .xlsx or .gz, or - for standard input", help), arguments_.table);
  }

  CLI::Option* fit_option(const OptionInfo& option, const std::string& help) {
    const auto set = [&options = arguments_.fit, &option](const Items& given) {
      set_option_items(options, option.name, given);
    };
    if (option.is_list()) return items(option.flag, option.value_name, help, set);
    return value(option.flag, option.value_name, help, [set](const std::string& given) { set({given}); });
  }

  void fit_options() {
    for (const OptionInfo& option : option_table()) {
      const std::string fallback = default_text(option.name);
      std::string limits = option.allowed;
      if (!fallback.empty()) limits += (limits.empty() ? "default: " : "; default: ") + fallback;
      fit_option(option, limits.empty() ? option.help : fmt::format("{} [{}]", option.help, limits))
          ->group(option.group)
          ->required(option.name == "target");
    }
  }

  /// An option of fit that a command on a model takes too.
  void borrowed(const std::string& name) { fit_option(option_named(name), option_named(name).help); }

  void ranges(const char* help) {
    repeated("--range", "COL=...", help, [&range = arguments_.range](const Items& given) {
      std::ranges::transform(given, std::back_inserter(range), parse_range);
    });
  }

  void level() {
    value("--level", "P", fmt::format("The probability that an interval holds [default: {}]", arguments_.level),
          [&level = arguments_.level](const std::string& given) { level = number_argument<double>("--level", given); });
  }

  void predict_options() {
    level();
    borrowed("members");
    borrowed("threads");
  }

 private:
  CLI::App& app_;
  Arguments& arguments_;
};

void add_training_commands(CLI::App& program, Arguments& arguments) {
  Command fit(program, arguments, "fit", "Search for the smallest network that a table supports",
              "mixes.csv --target strength --out model.json", run_fit);
  fit.out("Where to save the model");
  fit.json();
  fit.fit_options();
  fit.table("The training table")->required();

  Command cv(program, arguments, "cv", "Measure the error on unseen rows by cross-validation",
             "mixes.csv --target strength --folds 5 --preset fast", run_cv);
  SplitOptions& split = arguments.split;
  cv.json();
  for (CLI::Option* option :
       {cv.integer("--folds", fmt::format("Random folds, stratified for classes [default: {}]", kDefaultFolds),
                   split.folds),
        cv.text("--fold-file", "FILE", "A table that gives each row's fold", split.fold_file),
        cv.text("--fold-column", "COL", "The fold file's column to use", split.fold_column),
        cv.text("--splits", "FILE", "A file whose lines each list one split's test rows, counted from 0", split.splits),
        cv.integer("--first", "Run only the first N splits", split.first)}) {
    option->group("Splitting");
  }
  cv.fit_options();
  cv.table("The table to split")->required();

  Command batch(program, arguments, "batch", "Run a grid of data sets, options and seeds, and compare the results",
                "experiment.toml --out results", run_batch);
  batch.text("EXPERIMENT", "", "A TOML file with seeds, [[data]], [options] and [grid]", arguments.experiment)
      ->required();
  batch.text("-o,--out", "DIR", "The folder of results; runs that it holds are not repeated", arguments.folder);
  batch.flag("--dry-run", "Check the file and list the runs as CSV, but do none", arguments.dry_run);
  batch.borrowed("threads");
  batch.fit_option(option_named("device"), "GPU numbers; all usable GPUs unless given");
}

void add_model_commands(CLI::App& program, Arguments& arguments) {
  Command predict(program, arguments, "predict", "Predict each row of a table, with error bars, as CSV",
                  "model.json new.csv --keep id --out predictions.csv", run_predict);
  predict.model();
  predict.table("The rows to predict")->required();
  predict.out("Where to write the predictions; standard output unless given");
  predict.list("--keep", "COL,...", "Columns of the table to copy before the predictions", arguments.keep);
  predict.items("--quantiles", "P,...", "Probabilities at which to add a column of quantiles, such as 0.1,0.5",
                [&arguments](const Items& given) {
                  for (const std::string& item : given) {
                    arguments.quantiles.push_back(number_argument<double>("--quantiles", item));
                  }
                });
  predict.predict_options();

  Command evaluate(program, arguments, "evaluate", "Score a model on a table that holds the target",
                   "model.json test.csv", run_evaluate);
  evaluate.model();
  evaluate.table("The rows to score")->required();
  evaluate.json();
  evaluate.predict_options();

  Command show(program, arguments, "show", "Describe a model: layers, weights, evidence, relevance and other sizes",
               "model.json", run_show);
  show.model();
  show.json();

  Command report(program, arguments, "report", "Write a self-contained page of plots",
                 "model.json mixes.csv --out report.html", run_report);
  report.model();
  report.table("Rows to set the predictions against");
  report.out("Where to write the page")->required();

  Command write(program, arguments, "export", "Write a model in a form that runs without Evinet",
                "model.json --to python --out model.py", run_export);
  write.model();
  write.text("--to", "FORMAT", "onnx, c, python, formula, latex or excel", arguments.format)->required();
  write.out("Where to write it; standard output unless given");
  write.borrowed("members");
  write.text("--prefix", "NAME", "For c: the start of each declared name [default: " + arguments.prefix + "]",
             arguments.prefix);
  write.flag("--plain", "Only means or probabilities, with the weights taken as known: far smaller", arguments.plain);
  write.text("--precision", "TYPE", "For c and onnx: float or double [default: double]", arguments.precision);
}

Setting setting_from(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw InputError("--fix is " + in_quotes(text) + ", but must be COL=VALUE.");
  return {text.substr(0, equals), std::string(trimmed(std::string_view(text).substr(equals + 1)))};
}

void add_questions(CLI::App& program, Arguments& arguments) {
  Command suggest(program, arguments, "suggest", "Choose the next experiments from a table of runs, as CSV",
                  "runs.csv --target yield --goal max --range temp=20:80:5 --count 4", run_suggest);
  SuggestOptions& options = arguments.suggest;
  suggest
      .list("--goal", "GOAL,...", "min, max, a number to hit, or explore; for each target, or for all", options.goal)
      ->required();
  suggest.value("--count", "N", fmt::format("How many runs to suggest [default: {}]", options.count),
                [&options](const std::string& given) { options.count = number_argument<int>("--count", given); });
  suggest.ranges("An input's LOW:HIGH, LOW:HIGH:STEP or A,B,C; as in the table unless given. Repeat for more");
  suggest.repeated("--fix", "COL=VALUE", "Hold an input at one value. Repeat for more", [&options](const Items& given) {
    std::ranges::transform(given, std::back_inserter(options.fix), setting_from);
  });
  suggest.repeated(
      "--require", "TEXT",
      R"(Linear in the inputs, as "2*a+b<=120", or a bound on a measured column, as "cost<5". Repeat for more)",
      [&options](const Items& given) { options.require = given; });
  suggest.text("--from", "FILE", "A table of candidates, from whose rows to pick", arguments.candidates);
  suggest.level();
  suggest.out("Where to write the runs; standard output unless given");
  suggest.fit_options();
  suggest.table("The runs so far; those without a result are under way")->required();

  Command explain(program, arguments, "explain", "Share out a model's variation among its inputs and their pairs",
                  "model.json --range water=150:200", run_explain);
  explain.model();
  explain.ranges("An input's LOW:HIGH or A,B,C; as in training unless given. Repeat for more");
  explain.json();
  explain.predict_options();

  Command invert(program, arguments, "invert", "Find the input that gave each row's reading, with an interval, as CSV",
                 "curve.json readings.csv --for concentration --keep sample", run_invert);
  invert.model();
  invert.table("The readings, and any other inputs")->required();
  invert.text("--for", "COL", "The input to find", arguments.sought)->required();
  invert.out("Where to write the answers; standard output unless given");
  invert.list("--keep", "COL,...", "Columns of the table to copy before the answers", arguments.keep);
  invert.predict_options();
}

/// CLI11 would report a missing argument first, though a misspelt name is the likelier cause.
void refuse_unknown(const CLI::App& app, const std::string& invocation) {
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    std::vector<std::string> names;
    for (const CLI::Option* option : app.get_options()) names.push_back(option->get_name());
    for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
    throw InputError(fmt::format("{} is not expected here.{} See {} --help.", in_quotes(word),
                                 suggestion(word.substr(0, word.find('=')), names), invocation));
  }
}

}  // namespace

Arguments parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App program("Evinet finds the smallest neural network that a table supports, with error bars.", "evinet");
  program.get_formatter()->column_width(kHelpIndent);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  program.group("Commands")->require_subcommand(0, 1);
  Command::add_common_flags(program, arguments);
  add_training_commands(program, arguments);
  add_model_commands(program, arguments);
  add_questions(program, arguments);
  Command(program, arguments, "devices", "List the back ends, and say why any is not usable here", "--json",
          run_devices)
      .json();
  program.footer(
      "Example:\n  evinet fit mixes.csv --target strength --out model.json\n  evinet predict model.json new.csv\n\n"
      "evinet COMMAND --help lists a command's options.");
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    program.exit(request, text, text);
    print(text.str());
    return {};
  } catch (const CLI::ParseError& error) {
    refuse_unknown(program, "evinet");
    const std::vector<CLI::App*> chosen = program.get_subcommands();
    const std::string invocation = chosen.empty() ? "evinet" : "evinet " + chosen.front()->get_name();
    if (!chosen.empty()) refuse_unknown(*chosen.front(), invocation);
    // Only an option that comes last can lack its value.
    const std::string_view last = argv[argc - 1];
    const std::string cause = dynamic_cast<const CLI::ArgumentMismatch*>(&error) != nullptr
                                  ? fmt::format("{} needs a value", last.substr(0, last.find('=')))
                                  : error.what();
    throw InputError(fmt::format("{}. See {} --help.", cause, invocation));
  }
  if (arguments.command == nullptr) throw InputError("A command is needed.\n\n" + program.help());
  return arguments;
}

}  // namespace evinet::cli
