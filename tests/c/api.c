// test_c CASE FIXTURES runs one case. The sanitizers' build also finds what leaks.
#include <evinet/evinet.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check((condition), #condition, __LINE__)
#define OK(call) CHECK((call) == EVINET_OK)
#define REFUSED(call, words) CHECK((call) == EVINET_BAD_INPUT && holds(evinet_error(), words))

enum { kRows = 40 };
#define LINEAR "\"method\": \"fixed\", \"layers\": \"none\""

static const char* fixtures;

static void check(int passed, const char* condition, int line) {
  if (passed) return;
  fprintf(stderr, "Line %d: %s\nThe last error: %s\n", line, condition, evinet_error());
  exit(1);
}

static int holds(const char* text, const char* words) { return text != NULL && strstr(text, words) != NULL; }

static const char* fixture(const char* name) {
  static char path[4096];
  snprintf(path, sizeof path, "%s/%s", fixtures, name);
  return path;
}

// y = 2x, 3 more at the site "NA", and a ripple for noise. One y is missing.
static evinet_table* make_table(void) {
  double x[kRows], y[kRows];
  const char *site[kRows], *grade[kRows];
  for (int row = 0; row < kRows; ++row) {
    x[row] = row / 10.0;
    site[row] = row % 2 ? "NA" : "north";
    y[row] = 2 * x[row] + 3 * (row % 2) + 0.1 * sin(row * row);
    grade[row] = x[row] + sin(row * row) > 2 ? "=high, very" : "low";
  }
  y[7] = NAN;
  grade[3] = NULL;
  evinet_table* table;
  OK(evinet_table_new("trials", NULL, &table));
  OK(evinet_table_add_numbers(table, "x", x, kRows));
  OK(evinet_table_add_levels(table, "site", site, kRows));
  OK(evinet_table_add_numbers(table, "y", y, kRows));
  OK(evinet_table_add_text(table, "grade", grade, kRows));
  return table;
}

static void numbers(void) {
  evinet_table *table = make_table(), *fresh;
  evinet_model* model;
  evinet_result* result;
  OK(evinet_fit(table, "{\"target\": \"y\", \"ignore\": [\"grade\"], \"population\": 9, " LINEAR "}", NULL, NULL,
                &model));
  OK(evinet_model_summary(model, NULL, &result));
  CHECK(holds(evinet_result_text(result), "\"rows\":39,\"rows_dropped\":1"));
  CHECK(holds(evinet_result_warning(result, 0), "`population`"));
  evinet_result_free(result);

  const char *x[] = {"1", "200%", "100", NULL}, *site[] = {"north", "NA", "north", "north"};
  OK(evinet_table_new("fresh", "{}", &fresh));
  OK(evinet_table_add_levels(fresh, "site", site, 4));
  OK(evinet_table_add_text(fresh, "x", x, 4));
  OK(evinet_model_predict(model, fresh, "{\"level\": 0.8, \"quantiles\": [0.1], \"members\": null}", &result));
  CHECK(evinet_result_rows(result) == 4 && evinet_result_text(result) == NULL);
  const double *mean = evinet_result_numbers(result, "y_mean"), *sd = evinet_result_numbers(result, "y_sd");
  const double *lower = evinet_result_numbers(result, "y_lower"), *far = evinet_result_numbers(result, "extrapolating");
  CHECK(fabs(mean[0] - 2) < 0.1 && fabs(mean[1] - 7) < 0.1 && sd[0] > 0.04 && sd[0] < 0.12);
  CHECK(fabs((mean[0] - lower[0]) / sd[0] - 1.28) < 0.1);
  CHECK(fabs(evinet_result_numbers(result, "y_q0.1")[0] - lower[0]) < 1e-6);
  CHECK(far[0] == 0 && far[2] == 1);
  CHECK(holds(evinet_result_warning(result, 0), "fresh, row 4, column \"x\"") && !evinet_result_warning(result, 1));
  CHECK(!strcmp(evinet_result_column_name(result, 7), "extrapolating") && !evinet_result_column_name(result, 8));
  CHECK(!evinet_result_strings(result, "y_mean") && !evinet_result_numbers(result, "z_mean"));
  evinet_result_free(result);
  evinet_table_free(fresh);

  OK(evinet_table_new("empty", NULL, &fresh));
  OK(evinet_table_add_numbers(fresh, "x", NULL, 0));
  OK(evinet_table_add_levels(fresh, "site", NULL, 0));
  OK(evinet_model_predict(model, fresh, NULL, &result));
  CHECK(evinet_result_rows(result) == 0 && evinet_result_numbers(result, "y_mean") != NULL);
  evinet_result_free(result);

  OK(evinet_model_predict(model, table, "{\"sd\": false, \"intervals\": false}", &result));
  CHECK(evinet_result_numbers(result, "y_mean") && !evinet_result_numbers(result, "y_upper"));
  evinet_result_free(result);
  OK(evinet_model_evaluate(model, table, "{\"level\": 0.5}", &result));
  CHECK(holds(evinet_result_text(result), "\"r2\":0.99") && holds(evinet_result_text(result), "\"level\":0.5"));
  evinet_result_free(result);
  evinet_model_free(model);
  evinet_table_free(fresh);
  evinet_table_free(table);
}

static void classes(void) {
  evinet_table* table = make_table();
  evinet_model* model;
  evinet_result* result;
  OK(evinet_fit(table, "{\"target\": \"grade\", \"inputs\": \"x\", " LINEAR "}", NULL, NULL, &model));
  OK(evinet_model_predict(model, table, NULL, &result));
  const char* const* labels = evinet_result_strings(result, "grade_class");
  const double* low = evinet_result_numbers(result, "grade_p_low");
  const double* high = evinet_result_numbers(result, "grade_p_=high, very");
  CHECK(!strcmp(labels[0], "low") && !strcmp(labels[kRows - 1], "=high, very"));
  CHECK(low[0] > 0.8 && high[kRows - 1] > 0.8 && fabs(low[5] + high[5] - 1) < 1e-12);
  CHECK(evinet_result_numbers(result, "grade_class") == NULL);
  evinet_result_free(result);
  evinet_model_free(model);
  evinet_table_free(table);
}

// A model and a table of the command's, and what it predicted from them.
static void files(void) {
  evinet_table* table;
  evinet_model *loaded, *saved, *model;
  evinet_result* result;
  OK(evinet_table_read(fixture("format1-table.csv"), "{\"header\": true, \"missing\": [-999, \"lost\"]}", &table));
  OK(evinet_model_load(fixture("format1-regression.json"), &loaded));
  OK(evinet_model_save(loaded, "saved.json"));
  OK(evinet_model_load("saved.json", &saved));
  CHECK(remove("saved.json") == 0);
  OK(evinet_model_to_json(saved, &result));
  REFUSED(evinet_model_from_json(evinet_result_text(result), evinet_result_bytes(result) / 2, &model), "the model");
  OK(evinet_model_from_json(evinet_result_text(result), evinet_result_bytes(result), &model));
  evinet_result_free(result);

  OK(evinet_model_predict(model, table, NULL, &result));
  FILE* expected = fopen(fixture("format1-regression.csv"), "r");
  char line[1024];
  CHECK(expected != NULL && fgets(line, sizeof line, expected) != NULL);
  size_t row = 0;
  for (; fgets(line, sizeof line, expected) != NULL; ++row) {
    char* cell = line;
    for (size_t column = 0; column < 8; ++column, ++cell) {
      const double* values = evinet_result_numbers(result, evinet_result_column_name(result, column));
      CHECK(fabs(values[row] - strtod(cell, &cell)) < 1e-7);
    }
  }
  CHECK(row == 36 && evinet_result_rows(result) == row);
  fclose(expected);
  evinet_result_free(result);

  OK(evinet_model_summary(model, "{\"format\": \"full\"}", &result));
  CHECK(holds(evinet_result_text(result), "Weights, on scaled inputs"));
  evinet_result_free(result);
  OK(evinet_model_export(model, "{\"to\": \"c\", \"prefix\": \"mine\"}", &result));
  CHECK(holds(evinet_result_text(result), "mine_predict("));
  evinet_result_free(result);
  OK(evinet_model_export(model, "{\"to\": \"c\", \"plain\": true, \"precision\": \"float\"}", &result));
  CHECK(holds(evinet_result_text(result), "a plain export") && holds(evinet_result_text(result), "const float"));
  evinet_result_free(result);
  OK(evinet_model_export(model, "{\"to\": \"onnx\"}", &result));
  CHECK(evinet_result_bytes(result) > strlen(evinet_result_text(result)));
  evinet_result_free(result);
  OK(evinet_model_report(model, NULL, NULL, &result));
  const size_t without_table = evinet_result_bytes(result);
  evinet_result_free(result);
  OK(evinet_model_report(model, table, NULL, &result));
  CHECK(holds(evinet_result_text(result), "</html>") && evinet_result_bytes(result) > without_table);
  evinet_result_free(result);

  evinet_model* alone;
  evinet_result* best;
  REFUSED(evinet_model_of_size(model, 0, &alone), "`size` is 0");
  OK(evinet_model_of_size(model, 1000, &alone));
  OK(evinet_model_predict(alone, table, NULL, &result));
  OK(evinet_model_predict(model, table, "{\"members\": 1}", &best));
  CHECK(evinet_result_numbers(result, "y_sd")[1] == evinet_result_numbers(best, "y_sd")[1]);
  evinet_result_free(best);
  evinet_result_free(result);
  evinet_model_free(alone);

  REFUSED(evinet_table_add_numbers(table, "more", NULL, 0), "takes no more columns");
  CHECK(evinet_model_save(model, "/dev/full") == EVINET_FAILED && holds(evinet_error(), "space"));
  evinet_model_free(model);
  evinet_model_free(saved);
  evinet_model_free(loaded);
  evinet_table_free(table);
  REFUSED(evinet_table_read(fixture("absent.csv"), NULL, &table), "absent.csv");
  REFUSED(evinet_model_load(fixture("format1-table.csv"), &model), "format1-table.csv");
}

static void suggestions(void) {
  evinet_table *table = make_table(), *shelf;
  evinet_result* result;
  const char* fit = "{\"target\": \"y\", \"ignore\": \"grade\", " LINEAR "}";
  OK(evinet_suggest(table, NULL, fit,
                    "{\"goal\": \"max\", \"range\": {\"x\": {\"low\": 0, \"high\": 9, \"step\": 1}},"
                    " \"fix\": {\"site\": \"north\"}, \"require\": \"x <= 6.5\"}",
                    NULL, NULL, &result));
  CHECK(evinet_result_rows(result) == 1 && evinet_result_numbers(result, "x")[0] == 6);
  CHECK(!strcmp(evinet_result_strings(result, "site")[0], "north"));
  CHECK(fabs(evinet_result_numbers(result, "y_mean")[0] - 12) < 0.3);
  evinet_result_free(result);

  const double x[] = {0.55, 1.55, 2.55};
  const char* site[] = {"north", "north", "north"};
  OK(evinet_table_new("shelf", NULL, &shelf));
  OK(evinet_table_add_numbers(shelf, "x", x, 3));
  OK(evinet_table_add_levels(shelf, "site", site, 3));
  OK(evinet_suggest(table, shelf, fit, "{\"goal\": 3.1}", NULL, NULL, &result));
  CHECK(!strcmp(evinet_result_text(result), "{\"candidate_rows\":[1]}"));
  evinet_result_free(result);
  OK(evinet_suggest(table, shelf, fit, "{\"goal\": \"min\", \"count\": 5}", NULL, NULL, &result));
  CHECK(evinet_result_rows(result) == 3 && holds(evinet_result_warning(result, 0), "`candidates`"));
  evinet_result_free(result);
  REFUSED(evinet_suggest(table, NULL, fit, "{\"range\": {\"x\": {\"low\": 1}}}", NULL, NULL, &result), "a high end");
  REFUSED(evinet_suggest(table, NULL, fit, "{\"range\": {\"x\": []}}", NULL, NULL, &result), "some values");
  REFUSED(evinet_suggest(table, NULL, fit, "{\"fix\": [1]}", NULL, NULL, &result), "`fix` takes");
  evinet_table_free(shelf);
  evinet_table_free(table);
}

struct Watch {
  int stopped;
  double fraction;
};

static int stop_once_begun(void* context, const char* stage, double fraction) {
  struct Watch* watch = context;
  CHECK(!watch->stopped && fraction >= watch->fraction && fraction <= 1);
  watch->fraction = fraction;
  return watch->stopped = stage[0] != 0;
}

// Unless it is stopped, this fit takes hours.
static void monitor(void) {
  evinet_table* table = make_table();
  evinet_model* model;
  evinet_result* result;
  struct Watch watch = {0, 0};
  OK(evinet_fit(table, "{\"target\": \"y\", \"method\": \"evolve\", \"preset\": \"paper\", \"generations\": 1000000}",
                stop_once_begun, &watch, &model));
  OK(evinet_model_summary(model, NULL, &result));
  CHECK(watch.stopped && holds(evinet_result_text(result), "\"stop_reason\":\"interrupted\""));
  evinet_result_free(result);
  evinet_model_free(model);

  watch = (struct Watch){0, 0};
  REFUSED(evinet_fit(table, "{\"target\": \"z\"}", stop_once_begun, &watch, &model), "trials has no column \"z\"");
  evinet_table_free(table);
}

static void bad_arguments(void) {
  CHECK(!strcmp(evinet_error(), ""));
  evinet_table *table = make_table(), *no_table = table;
  evinet_model *model, *no_model;
  evinet_result* result;
  const double one = 1;
  OK(evinet_model_load(fixture("format1-regression.json"), &model));
  REFUSED(evinet_table_new(NULL, NULL, &no_table), "`name` is NULL");
  CHECK(no_table == NULL);
  REFUSED(evinet_table_new("table", NULL, NULL), "last argument");
  REFUSED(evinet_table_read(NULL, NULL, &no_table), "`path`");
  REFUSED(evinet_table_add_numbers(NULL, "a", &one, 1), "`table`");
  REFUSED(evinet_table_add_numbers(table, NULL, &one, 1), "`name`");
  REFUSED(evinet_table_add_numbers(table, "a", NULL, 1), "array is NULL");
  REFUSED(evinet_table_add_numbers(table, "a", &one, (size_t)-1), "limit");
  REFUSED(evinet_table_add_text(table, "a", NULL, 1), "array is NULL");
  REFUSED(evinet_table_add_levels(NULL, "a", NULL, 0), "`table`");
  REFUSED(evinet_fit_options(NULL), "last argument");
  REFUSED(evinet_fit(NULL, NULL, NULL, NULL, &no_model), "`table`");
  REFUSED(evinet_fit(table, NULL, NULL, NULL, &no_model), "`target`");
  REFUSED(evinet_suggest(NULL, NULL, NULL, NULL, NULL, NULL, &result), "`table`");
  REFUSED(evinet_model_load(NULL, &no_model), "`path`");
  REFUSED(evinet_model_from_json(NULL, 9, &no_model), "`text`");
  REFUSED(evinet_model_save(NULL, "model.json"), "`model`");
  REFUSED(evinet_model_save(model, NULL), "`path`");
  REFUSED(evinet_model_of_size(NULL, 9, &no_model), "`model`");
  REFUSED(evinet_model_to_json(NULL, &result), "`model`");
  REFUSED(evinet_model_predict(NULL, table, NULL, &result), "`model`");
  REFUSED(evinet_model_predict(model, NULL, NULL, &result), "`table`");
  REFUSED(evinet_model_evaluate(model, NULL, NULL, &result), "`table`");
  REFUSED(evinet_model_summary(NULL, NULL, &result), "`model`");
  REFUSED(evinet_model_export(NULL, "{\"to\": \"c\"}", &result), "`model`");
  REFUSED(evinet_model_report(NULL, table, NULL, &result), "`model`");
  CHECK(!evinet_result_text(NULL) && !evinet_result_bytes(NULL) && !evinet_result_rows(NULL));
  CHECK(!evinet_result_column_name(NULL, 0) && !evinet_result_warning(NULL, 0));
  CHECK(!evinet_result_numbers(NULL, "a") && !evinet_result_strings(NULL, NULL));

  OK(evinet_table_add_numbers(table, "short", &one, 1));
  REFUSED(evinet_model_predict(model, table, NULL, &result), "\"short\" has 1 value, but the first has 40");
  evinet_table_free(NULL);
  evinet_model_free(NULL);
  evinet_result_free(NULL);
  evinet_model_free(model);
  evinet_table_free(table);
}

static void bad_options(void) {
  evinet_table *table = make_table(), *no_table;
  evinet_model *model, *no_model;
  evinet_result* result;
  OK(evinet_model_load(fixture("format1-regression.json"), &model));
  const char* broken[] = {"", "{", "[1]", "null", "{\"level\": 0.5} more", "{'level': 0.5}", "{\"\xff\": 1}"};
  for (size_t index = 0; index < sizeof broken / sizeof *broken; ++index) {
    REFUSED(evinet_model_predict(model, table, broken[index], &result), "not a JSON object");
    REFUSED(evinet_fit(table, broken[index], NULL, NULL, &no_model), "not a JSON object");
  }
  REFUSED(evinet_model_predict(model, table, "{\"levels\": 0.5}", &result), "no option \"levels\"");
  REFUSED(evinet_model_predict(model, table, "{\"level\": \"high\"}", &result), "`level` takes a number");
  REFUSED(evinet_model_predict(model, table, "{\"level\": 95}", &result), "`level` is 95");
  REFUSED(evinet_model_predict(model, table, "{\"members\": 1.5}", &result), "a whole number, not 1.5");
  REFUSED(evinet_model_predict(model, table, "{\"members\": 4294967297}", &result), "32 bits");
  REFUSED(evinet_model_predict(model, table, "{\"sd\": 0}", &result), "true or false");
  REFUSED(evinet_model_predict(model, table, "{\"quantiles\": [[0.1]]}", &result), "not an array");
  REFUSED(evinet_model_summary(model, "{\"format\": \"xml\"}", &result), "`format` is \"xml\"");
  REFUSED(evinet_model_export(model, NULL, &result), "`to`");
  REFUSED(evinet_model_report(model, NULL, "{\"to\": 1}", &result), "no option \"to\"");
  REFUSED(evinet_table_new("table", "{\"decimal\": \";\"}", &no_table), "`decimal`");
  REFUSED(evinet_fit(table, "{\"target\": \"y\", \"max_weights\": 0}", NULL, NULL, &no_model), "`max_weights`");
  CHECK(holds(evinet_error_json(), "\"option\":\"max_weights\""));

  OK(evinet_fit_options(&result));
  CHECK(evinet_result_rows(result) > 30 && !strcmp(evinet_result_strings(result, "name")[0], "target"));
  CHECK(!strcmp(evinet_result_strings(result, "type")[0], "text_list"));
  CHECK(strspn(evinet_version(), "0123456789.") == strlen(evinet_version()) && strlen(evinet_version()) >= 5);
  evinet_result_free(result);
  evinet_model_free(model);
  evinet_table_free(table);
}

int main(int count, char** arguments) {
  const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {{"numbers", numbers},         {"classes", classes}, {"files", files},
               {"suggestions", suggestions}, {"monitor", monitor}, {"bad_arguments", bad_arguments},
               {"bad_options", bad_options}};
  CHECK(count == 3);
  fixtures = arguments[2];
  for (size_t index = 0; index < sizeof cases / sizeof *cases; ++index) {
    if (strcmp(arguments[1], cases[index].name) != 0) continue;
    cases[index].run();
    return 0;
  }
  return 1;
}
