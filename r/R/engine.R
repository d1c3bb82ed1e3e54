# Options on their way to the routines of src/glue.c, and results on their way back.

evinet_options <- function() list2DF(.Call(C_fit_options)$columns)

check_named <- function(values, what) {
  if (length(values) && (is.null(names(values)) || !all(nzchar(names(values))) || anyDuplicated(names(values)))) {
    refuse("Each of ", what, " needs a name of its own.")
  }
}

as_json <- function(options) {
  check_named(options, "the options")
  options <- Filter(Negate(is.null), options)
  for (name in names(options)) {
    if (anyNA(options[[name]], recursive = TRUE)) refuse("`", name, "` holds NA.")
  }
  if (length(options)) jsonlite::toJSON(options, auto_unbox = TRUE, digits = I(17)) else "{}"
}

fit_json <- function(options) {
  known <- evinet_options()
  types <- known$type[match(names(options), known$name)]
  for (index in which(lengths(options) > 0)) {
    value <- options[[index]]
    if (isTRUE(value) || isFALSE(value)) value <- if (value) "yes" else "no"
    # An array keeps a name with a comma whole.
    options[[index]] <- if (grepl("_list$", types[index])) I(value) else paste_items(value)
  }
  as_json(options)
}

# layers = c(8, 4) is "8,4".
paste_items <- function(value) if (length(value) > 1) paste(value, collapse = ",") else value

# Calls run(show), where show takes the fraction that is done.
with_progress <- function(progress, run) {
  if (!isTRUE(progress)) {
    return(run(identity))
  }
  bar <- utils::txtProgressBar(style = 3, file = stderr())
  on.exit(close(bar))
  result <- run(function(fraction) utils::setTxtProgressBar(bar, fraction))
  utils::setTxtProgressBar(bar, 1)
  result
}

handle_of <- function(object, size) {
  if (!inherits(object, "evinet")) refuse("This is not a model from evinet() or read_evinet().")
  if (is.null(size)) {
    return(object$handle)
  }
  if (!is.numeric(size) || length(size) != 1 || !isTRUE(size >= 0)) refuse("`size` must be a number of weights.")
  .Call(C_of_size, object$handle, min(size, .Machine$integer.max))
}

# Every question takes `size` among its options.
ask <- function(question, object, table = NULL, options = list(), quiet = FALSE) {
  size <- options[["size"]]
  if (!is.null(size) && isTRUE(options[["members"]] > 1)) {
    refuse("`size` chooses one network, so there is no committee. Drop `size` or `members`.")
  }
  options$size <- NULL
  result <- .Call(C_ask, question, handle_of(object, size), table, as_json(options))
  if (!quiet) warn(result$warnings)
  result
}

text_of <- function(result) `Encoding<-`(rawToChar(result$bytes), "UTF-8")

list_of <- function(result) jsonlite::parse_json(text_of(result), simplifyVector = TRUE)

# The columns of `evinet predict`.
frame_of <- function(result) {
  frame <- list2DF(result$columns)
  frame$extrapolating <- frame$extrapolating == 1
  frame
}
