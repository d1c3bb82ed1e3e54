# Models as files.

check_path <- function(file) {
  if (!is.character(file) || length(file) != 1 || is.na(file)) refuse("`file` must be one path.")
  file
}

read_evinet <- function(file) new_evinet(.Call(C_load, check_path(file)), quiet = TRUE)

write_evinet <- function(object, file, size = NULL) {
  .Call(C_save, handle_of(object, size), check_path(file))
  invisible(file)
}

evinet_export <- function(object, to, file = NULL, ...) {
  result <- ask("export", object, options = list(to = to, ...))
  if (!is.null(file)) {
    write_result(result, file)
  } else if (any(result$bytes == 0)) {
    result$bytes
  } else {
    text_of(result)
  }
}

evinet_report <- function(object, file, newdata = NULL, y = NULL, ...) {
  table <- if (!is.null(newdata)) model_table(object, model_columns(object, newdata, TRUE, y))
  write_result(ask("report", object, table, list(...)), file)
}

write_result <- function(result, file) {
  writeBin(result$bytes, check_path(file))
  invisible(file)
}
