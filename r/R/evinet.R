# Fitting.

evinet <- function(x, ...) UseMethod("evinet", if (missing(x)) ~1 else x)

evinet.formula <- function(formula, data = NULL, weights = NULL, subset = NULL, na.action = stats::na.pass, ...,
                           progress = FALSE) {
  options <- list(...)
  if (is.matrix(data)) data <- as.data.frame(data)
  known <- evinet_options()
  roles <- Filter(Negate(is.null), options[names(options) %in% known$name[known$value_name == "COL"]])
  for (role in names(roles)) check_column_name(roles[[role]], role, data)
  roles <- lapply(roles, as.name)
  weights <- substitute(weights)
  roles$weight <- if (is.character(weights)) as.name(weights) else weights
  role_names <- vapply(roles, function(role) if (is.name(role)) as.character(role) else "(weights)", "")

  terms <- plain_terms(formula, data, spared = role_names)
  arguments <- list(terms, quote(data), subset = substitute(subset), na.action = quote(na.action))
  frame <- eval(as.call(c(quote(stats::model.frame), arguments, roles)))
  inputs <- flattened(frame[1 + seq_along(labels(terms))])
  targets <- response_of(frame)
  if (role_names["weight"] %in% c(names(inputs), names(targets))) role_names["weight"] <- "(weights)"
  if (!"." %in% all.vars(formula) && !any(c("inputs", "ignore") %in% names(options))) {
    options$inputs <- setdiff(names(inputs), role_names) # Named, even a column such as "id" is used.
  }
  for (role in names(roles)) {
    inputs[[role_names[[role]]]] <- frame[[paste0("(", role, ")")]]
    if (role_names[[role]] %in% names(inputs)) options[[role]] <- role_names[[role]]
  }

  whole <- is.null(arguments$subset) && is.null(attr(frame, "na.action"))
  object <- fit_columns(inputs, targets, options, if (whole) "data" else "the selected data", progress, match.call())
  object$terms <- attr(frame, "terms")
  object$formula <- stats::formula(terms)
  object$variables <- row_variables(terms, data)
  object$roles <- unname(role_names)
  object$na.action <- attr(frame, "na.action")
  object
}

evinet.default <- function(x, y, weights = NULL, ..., progress = FALSE) {
  if (missing(y) || inherits(y, "formula")) refuse("Give a formula and then the data, or else `x` and `y`.")
  options <- list(...)
  given <- as_frame(x, "x")
  inputs <- flattened(given)
  check_response(y)
  targets <- flattened(as_frame(y, "y", stem = "y"))
  lapply(targets, check_response)
  if (!has_names(y) && length(targets) == 1) names(targets) <- "y"
  if (nrow(targets) != nrow(inputs)) refuse("`x` has ", nrow(inputs), " rows, but `y` has ", nrow(targets), ".")
  if (!has_names(y)) names(targets) <- utils::tail(make.unique(c(names(inputs), names(targets))), length(targets))
  if (is.character(weights)) {
    options$weight <- check_column_name(weights, "weights", inputs)
  } else if (!is.null(weights)) {
    if (length(weights) != nrow(inputs)) refuse("`weights` needs a number for each row of `x`.")
    inputs[["(weights)"]] <- weights
    options$weight <- "(weights)"
  }
  object <- fit_columns(inputs, targets, options, "x", progress, match.call())
  object$positions <- names(given)
  object$named <- has_names(x)
  object
}

check_column_name <- function(name, argument, data) {
  if (!is.character(name) || length(name) != 1 || !is.null(data) && !name %in% names(data)) {
    refuse("`", argument, "` must be the name of a column of the data, in quotes.")
  }
  name
}

fit_columns <- function(inputs, targets, options, source, progress, call) {
  if ("target" %in% names(options)) refuse("There is no `target` here: the formula, or `y`, gives it.")
  names <- c(names(inputs), names(targets))
  twice <- names[duplicated(names)]
  if (length(twice)) refuse("Two columns are named ", quoted(twice[1]), ". Rename or drop one.")
  options$target <- names(targets)
  # As elsewhere in R, numbers are a regression even if there are only two.
  numbers <- all(vapply(targets, is.numeric, NA)) && !any(names(targets) %in% options[["categorical"]])
  if (is.null(options[["task"]]) && numbers) options$task <- "regression"
  frame <- inputs
  frame[names(targets)] <- targets
  table <- as_table(frame, source)
  json <- fit_json(options)
  object <- new_evinet(with_progress(progress, function(show) .Call(C_fit, table, json, show)), quiet = FALSE)

  call[[1]] <- quote(evinet)
  object$call <- call
  object$kinds <- kinds_of(frame)
  y <- targets[[1]]
  if (is.factor(y)) object$classes <- factor(levels(y), levels(y), ordered = is.ordered(y))
  if (is.logical(y)) object$classes <- c(FALSE, TRUE)
  if (summary(object)$options$store_rows == "yes") object$frame <- frame
  object
}

new_evinet <- function(handle, quiet) {
  object <- structure(list(handle = handle), class = "evinet")
  found <- list_of(ask("summary", object, quiet = quiet))
  object$targets <- found$targets
  object$target_kinds <- found$target_kinds
  if (length(found$classes)) object$classes <- factor(found$classes, found$classes)
  object
}
