/* Evinet for C99, and for any language that can call C. docs/c.md has an example.
 *
 * - A function that can fail returns a status, and evinet_error() then says why. Its last argument, if it gives a
 *   handle, is set to NULL on failure. Free each handle with the function of its type, which also takes NULL.
 * - Text is UTF-8. Arrays and text that go in are copied. Those that come out last as long as their result.
 * - `options` is a JSON object, or NULL for the defaults. An option that is null has its default, and one that the
 *   function lacks is an error. Each means what it does on the command line, with _ for -.
 * - Threads may share any handle, as long as none adds a column to it or frees it.
 * - Later versions add functions, options, statuses and columns of results, and change none. */
#ifndef EVINET_EVINET_H
#define EVINET_EVINET_H

/* NOLINTBEGIN(modernize-*) */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct evinet_table evinet_table;
typedef struct evinet_model evinet_model;
/* The answer to a call: text, or named columns of equal length, or both; and warnings to show the user. */
typedef struct evinet_result evinet_result;

typedef int evinet_status;
enum {
  EVINET_OK = 0,
  EVINET_FAILED = 1,    /* Not the input's fault, such as a full disk. */
  EVINET_BAD_INPUT = 2, /* An argument, option, table or file that the caller can correct. */
  EVINET_NO_MEMORY = 3
};

/* Why this thread's last failed call failed, or "" if none has. It lasts until the next one fails. */
const char* evinet_error(void);
/* The same as an object of four strings: "place", "cause", "remedy", and the "option" to look at first. */
const char* evinet_error_json(void);

/* Such as "0.1.0". */
const char* evinet_version(void);
/* A row for each option of a fit, in the text columns name, type, value_name, allowed and help. */
evinet_status evinet_fit_options(evinet_result** result);

/* Tables */

/* One without columns, which messages call `name`. Options: decimal, date_order, missing. */
evinet_status evinet_table_new(const char* name, const char* options, evinet_table** table);
/* NaN is a missing number. */
evinet_status evinet_table_add_numbers(evinet_table* table, const char* name, const double* values, size_t rows);
/* Cells are read as a file's are, as numbers, dates, categories or limits such as "<0.5". NULL is missing. */
evinet_status evinet_table_add_text(evinet_table* table, const char* name, const char* const* cells, size_t rows);
/* Cells are the levels of a category, letter for letter. Only NULL and "" are missing. */
evinet_status evinet_table_add_levels(evinet_table* table, const char* name, const char* const* cells, size_t rows);
/* From delimited text or a workbook; it takes no more columns.
 * Options: those of evinet_table_new, and encoding, delimiter, header (true or false), skip, sheet. */
evinet_status evinet_table_read(const char* path, const char* options, evinet_table** table);
void evinet_table_free(evinet_table* table);

/* Long runs */

/* Called at the start and then about 20 times a second, always on the thread that began the run. `fraction` rises from
 * 0 to 1. Return 0 to go on. After any other value it is not called again, and the run soon ends with its best so far
 * and EVINET_OK. It must return, and never leave by longjmp. */
typedef int (*evinet_monitor)(void* context, const char* stage, double fraction);

/* Options: those of evinet_fit_options, of which "target" is needed. `monitor` may be NULL.
 * The fit's warnings come with evinet_model_summary. */
evinet_status evinet_fit(const evinet_table* table, const char* options, evinet_monitor monitor, void* context,
                         evinet_model** model);

/* The next experiments: their inputs, and then the columns of evinet_model_predict. With `candidates`, which may be
 * NULL, they are picked from its rows, and the result's text lists those, from 0, as {"candidate_rows": [4, 0]}.
 * Options: goal, count, range, fix, require, level. */
evinet_status evinet_suggest(const evinet_table* table, const evinet_table* candidates, const char* fit_options,
                             const char* options, evinet_monitor monitor, void* context, evinet_result** result);

/* Models */

/* The command's model files, and their text. */
evinet_status evinet_model_load(const char* path, evinet_model** model);
evinet_status evinet_model_save(const evinet_model* model, const char* path);
evinet_status evinet_model_from_json(const char* text, size_t bytes, evinet_model** model);
evinet_status evinet_model_to_json(const evinet_model* model, evinet_result** result);

/* A model that is the best network of at most so many weights, alone. The summary's "front" lists the sizes. */
evinet_status evinet_model_of_size(const evinet_model* model, int size, evinet_model** smaller);

/* The columns that `evinet predict` writes.
 * Options: level, quantiles, members, threads; and sd, intervals or log_density, which false leaves out. */
evinet_status evinet_model_predict(const evinet_model* model, const evinet_table* table, const char* options,
                                   evinet_result** result);
/* The scores, as text. Options: format ("json" unless given, or "text"), level, members, threads. */
evinet_status evinet_model_evaluate(const evinet_model* model, const evinet_table* table, const char* options,
                                    evinet_result** result);
/* Options: format ("json" unless given, "text" as `evinet fit` prints it, or "full" as `evinet show` does). */
evinet_status evinet_model_summary(const evinet_model* model, const char* options, evinet_result** result);
/* The content of the file, as text. Options: to, which is needed; members, plain, precision, prefix. */
evinet_status evinet_model_export(const evinet_model* model, const char* options, evinet_result** result);
/* One HTML page, as text. `table` may be NULL. There are no options yet. */
evinet_status evinet_model_report(const evinet_model* model, const evinet_table* table, const char* options,
                                  evinet_result** result);
void evinet_model_free(evinet_model* model);

/* Results. These give NULL or 0 for what the result lacks, and for a result that is NULL. Indices start at 0. */

/* Ends with a zero byte, which evinet_result_bytes does not count. An ONNX or Excel export holds others too. */
const char* evinet_result_text(const evinet_result* result);
size_t evinet_result_bytes(const evinet_result* result);
size_t evinet_result_rows(const evinet_result* result);
const char* evinet_result_column_name(const evinet_result* result, size_t index);
/* A column by its exact name. It holds either numbers or strings. */
const double* evinet_result_numbers(const evinet_result* result, const char* name);
const char* const* evinet_result_strings(const evinet_result* result, const char* name);
const char* evinet_result_warning(const evinet_result* result, size_t index);
void evinet_result_free(evinet_result* result);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
