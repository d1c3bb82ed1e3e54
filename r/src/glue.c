// The C API as R routines. R/engine.R prepares their arguments.
//
// Any call of R's may leave by longjmp, so each handle belongs to an external pointer before the next such call.
#define R_NO_REMAP
#include <R.h>
#include <R_ext/Rdynload.h>
#include <Rinternals.h>
#include <evinet/evinet.h>
#include <setjmp.h>
#include <string.h>

static const char* text_of(SEXP string) { return Rf_translateCharUTF8(Rf_asChar(string)); }

static const char* path_of(SEXP string) { return R_ExpandFileName(Rf_translateChar(Rf_asChar(string))); }

static void check(evinet_status status) {
  if (status == EVINET_OK) return;
  SEXP json = PROTECT(Rf_ScalarString(Rf_mkCharCE(evinet_error_json(), CE_UTF8)));
  SEXP is_input = PROTECT(Rf_ScalarLogical(status == EVINET_BAD_INPUT));
  SEXP call = PROTECT(Rf_lang3(Rf_install("engine_error"), json, is_input));
  Rf_eval(call, PROTECT(R_FindNamespace(PROTECT(Rf_mkString("evinet")))));
  UNPROTECT(5);
}

static void free_table(SEXP owner) {
  evinet_table_free(R_ExternalPtrAddr(owner));
  R_ClearExternalPtr(owner);
}

static void free_model(SEXP owner) {
  evinet_model_free(R_ExternalPtrAddr(owner));
  R_ClearExternalPtr(owner);
}

static void free_result(SEXP owner) {
  evinet_result_free(R_ExternalPtrAddr(owner));
  R_ClearExternalPtr(owner);
}

static SEXP new_owner(R_CFinalizer_t finalizer) {
  SEXP owner = PROTECT(R_MakeExternalPtr(NULL, R_NilValue, R_NilValue));
  R_RegisterCFinalizer(owner, finalizer);
  UNPROTECT(1);
  return owner;
}

// Tables

// From a named list of doubles and strings with the attributes "source" and "verbatim". NULL gives no table.
static SEXP new_table(SEXP columns) {
  SEXP owner = PROTECT(new_owner(free_table));
  evinet_table* table = NULL;
  if (!Rf_isNull(columns)) check(evinet_table_new(text_of(Rf_getAttrib(columns, Rf_install("source"))), NULL, &table));
  R_SetExternalPtrAddr(owner, table);
  for (R_xlen_t index = 0; index < Rf_xlength(columns); ++index) {
    const void* allocated = vmaxget();
    SEXP column = VECTOR_ELT(columns, index);
    const char* name = text_of(STRING_ELT(Rf_getAttrib(columns, R_NamesSymbol), index));
    const R_xlen_t rows = Rf_xlength(column);
    if (Rf_isReal(column)) {
      check(evinet_table_add_numbers(table, name, REAL(column), rows));
    } else {
      const char** cells = (const char**)R_alloc(rows, sizeof *cells);
      for (R_xlen_t row = 0; row < rows; ++row) {
        cells[row] = STRING_ELT(column, row) == NA_STRING ? NULL : Rf_translateCharUTF8(STRING_ELT(column, row));
      }
      const int verbatim = LOGICAL(Rf_getAttrib(columns, Rf_install("verbatim")))[index];
      check((verbatim ? evinet_table_add_levels : evinet_table_add_text)(table, name, cells, rows));
    }
    vmaxset(allocated);
  }
  UNPROTECT(1);
  return owner;
}

// Results

static size_t count_of(const evinet_result* result, const char* (*item)(const evinet_result*, size_t)) {
  size_t count = 0;
  while (item(result, count) != NULL) ++count;
  return count;
}

static SEXP strings_of(const evinet_result* result, const char* (*item)(const evinet_result*, size_t)) {
  SEXP strings = PROTECT(Rf_allocVector(STRSXP, count_of(result, item)));
  for (R_xlen_t index = 0; index < XLENGTH(strings); ++index) {
    SET_STRING_ELT(strings, index, Rf_mkCharCE(item(result, index), CE_UTF8));
  }
  UNPROTECT(1);
  return strings;
}

static SEXP column_of(const evinet_result* result, const char* name) {
  const double* numbers = evinet_result_numbers(result, name);
  const char* const* strings = evinet_result_strings(result, name);
  SEXP column = PROTECT(Rf_allocVector(numbers != NULL ? REALSXP : STRSXP, evinet_result_rows(result)));
  for (R_xlen_t row = 0; row < XLENGTH(column); ++row) {
    if (numbers != NULL) {
      REAL(column)[row] = ISNAN(numbers[row]) ? NA_REAL : numbers[row];
    } else {
      SET_STRING_ELT(column, row, Rf_mkCharCE(strings[row], CE_UTF8));
    }
  }
  UNPROTECT(1);
  return column;
}

// Gives the result to `owner`, and frees it once it is a list of bytes, warnings and columns.
static SEXP take_result(SEXP owner, evinet_result* result) {
  R_SetExternalPtrAddr(owner, result);
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, (const char*[]){"bytes", "warnings", "columns", ""}));
  SEXP bytes = SET_VECTOR_ELT(list, 0, Rf_allocVector(RAWSXP, evinet_result_bytes(result)));
  if (XLENGTH(bytes) > 0) memcpy(RAW(bytes), evinet_result_text(result), XLENGTH(bytes));
  SET_VECTOR_ELT(list, 1, strings_of(result, evinet_result_warning));
  SEXP names = PROTECT(strings_of(result, evinet_result_column_name));
  SEXP columns = SET_VECTOR_ELT(list, 2, Rf_allocVector(VECSXP, XLENGTH(names)));
  Rf_setAttrib(columns, R_NamesSymbol, names);
  for (R_xlen_t index = 0; index < XLENGTH(names); ++index) {
    SET_VECTOR_ELT(columns, index, column_of(result, evinet_result_column_name(result, index)));
  }
  free_result(owner);
  UNPROTECT(2);
  return list;
}

// Models. Serialising an external pointer drops its address, but keeps the value that it protects: the model's file.

static SEXP take_model(SEXP owner, evinet_model* model) {
  R_SetExternalPtrAddr(owner, model);
  SEXP result_owner = PROTECT(new_owner(free_result));
  evinet_result* result;
  check(evinet_model_to_json(model, &result));
  R_SetExternalPtrProtected(owner, VECTOR_ELT(take_result(result_owner, result), 0));
  UNPROTECT(1);
  return owner;
}

static const evinet_model* model_of(SEXP owner) {
  if (TYPEOF(owner) != EXTPTRSXP || TYPEOF(R_ExternalPtrProtected(owner)) != RAWSXP) {
    Rf_error("This is not a model from evinet() or read_evinet().");
  }
  if (R_ExternalPtrAddr(owner) == NULL) {
    SEXP bytes = R_ExternalPtrProtected(owner);
    R_RegisterCFinalizer(owner, free_model);
    evinet_model* model;
    check(evinet_model_from_json((const char*)RAW(bytes), XLENGTH(bytes), &model));
    R_SetExternalPtrAddr(owner, model);
  }
  return R_ExternalPtrAddr(owner);
}

// Long runs. An interrupt, or an error in the monitor, is held up until the engine has returned, and then goes on.

struct Watch {
  SEXP show;  // A function of the fraction that is done.
  SEXP jump;
  int jumped;
  double fraction;
  jmp_buf back;
};

static SEXP look_up(void* context) {
  const struct Watch* watch = context;
  R_CheckUserInterrupt();
  Rf_eval(PROTECT(Rf_lang2(watch->show, PROTECT(Rf_ScalarReal(watch->fraction)))), R_BaseEnv);
  UNPROTECT(2);
  return R_NilValue;
}

static void hold_jump(void* context, Rboolean jumping) {
  if (jumping) longjmp(((struct Watch*)context)->back, 1);
}

static int monitor(void* context, const char* stage, double fraction) {
  (void)stage;
  struct Watch* watch = context;
  watch->fraction = fraction;
  if (setjmp(watch->back)) return watch->jumped = 1;
  R_UnwindProtect(look_up, watch, hold_jump, watch, watch->jump);
  return 0;
}

// Routines

static SEXP fit(SEXP columns, SEXP options, SEXP show) {
  SEXP table = PROTECT(new_table(columns));
  SEXP owner = PROTECT(new_owner(free_model));
  struct Watch watch = {.show = show, .jump = PROTECT(R_MakeUnwindCont())};
  evinet_model* model;
  const evinet_status status = evinet_fit(R_ExternalPtrAddr(table), text_of(options), monitor, &watch, &model);
  free_table(table);
  if (watch.jumped) {
    evinet_model_free(model);
    R_ContinueUnwind(watch.jump);
  }
  check(status);
  take_model(owner, model);
  UNPROTECT(3);
  return owner;
}

static SEXP suggest(SEXP columns, SEXP candidate_columns, SEXP fit_options, SEXP options, SEXP show) {
  SEXP table = PROTECT(new_table(columns));
  SEXP candidates = PROTECT(new_table(candidate_columns));
  SEXP owner = PROTECT(new_owner(free_result));
  struct Watch watch = {.show = show, .jump = PROTECT(R_MakeUnwindCont())};
  evinet_result* result;
  const evinet_status status = evinet_suggest(R_ExternalPtrAddr(table), R_ExternalPtrAddr(candidates),
                                              text_of(fit_options), text_of(options), monitor, &watch, &result);
  free_table(table);
  free_table(candidates);
  if (watch.jumped) {
    evinet_result_free(result);
    R_ContinueUnwind(watch.jump);
  }
  check(status);
  SEXP list = take_result(owner, result);
  UNPROTECT(4);
  return list;
}

// `question` is the end of the name of a function such as evinet_model_predict.
static SEXP ask(SEXP question, SEXP model_owner, SEXP columns, SEXP options) {
  const evinet_model* model = model_of(model_owner);
  SEXP table_owner = PROTECT(new_table(columns));
  SEXP owner = PROTECT(new_owner(free_result));
  const evinet_table* table = R_ExternalPtrAddr(table_owner);
  const char *name = text_of(question), *json = text_of(options);
  evinet_result* result;
  const evinet_status status = !strcmp(name, "predict")    ? evinet_model_predict(model, table, json, &result)
                               : !strcmp(name, "evaluate") ? evinet_model_evaluate(model, table, json, &result)
                               : !strcmp(name, "report")   ? evinet_model_report(model, table, json, &result)
                               : !strcmp(name, "export")   ? evinet_model_export(model, json, &result)
                                                           : evinet_model_summary(model, json, &result);
  free_table(table_owner);
  check(status);
  SEXP list = take_result(owner, result);
  UNPROTECT(2);
  return list;
}

static SEXP of_size(SEXP whole, SEXP size) {
  SEXP owner = PROTECT(new_owner(free_model));
  evinet_model* model;
  check(evinet_model_of_size(model_of(whole), Rf_asInteger(size), &model));
  take_model(owner, model);
  UNPROTECT(1);
  return owner;
}

static SEXP load(SEXP path) {
  SEXP owner = PROTECT(new_owner(free_model));
  evinet_model* model;
  check(evinet_model_load(path_of(path), &model));
  take_model(owner, model);
  UNPROTECT(1);
  return owner;
}

static SEXP save(SEXP owner, SEXP path) {
  check(evinet_model_save(model_of(owner), path_of(path)));
  return R_NilValue;
}

static SEXP fit_options(void) {
  SEXP owner = PROTECT(new_owner(free_result));
  evinet_result* result;
  check(evinet_fit_options(&result));
  SEXP list = take_result(owner, result);
  UNPROTECT(1);
  return list;
}

void R_init_evinet(DllInfo* library) {
  static const R_CallMethodDef routines[] = {{"fit", (DL_FUNC)fit, 3},
                                             {"suggest", (DL_FUNC)suggest, 5},
                                             {"ask", (DL_FUNC)ask, 4},
                                             {"of_size", (DL_FUNC)of_size, 2},
                                             {"load", (DL_FUNC)load, 1},
                                             {"save", (DL_FUNC)save, 2},
                                             {"fit_options", (DL_FUNC)fit_options, 0},
                                             {NULL, NULL, 0}};
  R_registerRoutines(library, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
}
