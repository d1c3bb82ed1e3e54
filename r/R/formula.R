# From a formula to the columns that it names.

# The terms of response ~ a + b + ..., with each variable that some term of `formula` uses. Networks find interactions
# for themselves. A dot stands for the columns of `data` but those that are `spared`.
plain_terms <- function(formula, data, spared) {
  terms <- stats::terms(formula, data = if (is.list(data)) data[!names(data) %in% spared])
  if (!attr(terms, "response")) refuse("The formula has no response. Write it as in y ~ a + b.")
  if (length(attr(terms, "offset"))) refuse("offset() is not supported. For a count's time or area, use `exposure`.")
  variables <- as.list(attr(terms, "variables"))[-1]
  factors <- attr(terms, "factors")
  inputs <- if (length(factors)) variables[setdiff(which(rowSums(factors) > 0), 1)]
  if (any(vapply(inputs, function(input) is.call(input) && deparse1(input[[1]]) %in% c("|", "||"), NA))) {
    refuse("A term such as (1 | subject) is not supported. Name the column with `group`.")
  }
  right <- if (length(inputs)) Reduce(function(left, input) call("+", left, input), inputs) else 1
  stats::terms(stats::as.formula(call("~", variables[[1]], right), environment(formula)))
}

# The variables that have a value for each row, unlike the k of poly(x, k).
row_variables <- function(terms, data) {
  value <- function(name) if (name %in% names(data)) data[[name]] else get0(name, environment(terms))
  rows <- NROW(eval(terms[[2]], data, environment(terms)))
  Filter(function(name) NROW(value(name)) == rows, all.vars(terms))
}

# The response of a model frame. The columns of cbind(a, log(b)) are "a" and "log(b)".
response_of <- function(frame) {
  response <- frame[[1]]
  check_response(response)
  targets <- flattened(frame[1])
  left <- attr(frame, "terms")[[2]]
  if (is.call(left) && identical(left[[1]], quote(cbind)) && length(left) == length(targets) + 1) {
    spelled <- vapply(as.list(left)[-1], deparse1, "")
    named <- which(nzchar(colnames(response)))
    names(targets) <- replace(spelled, named, colnames(response)[named])
  }
  targets
}

check_response <- function(values) {
  if (inherits(values, "Surv")) refuse("Surv() is not supported. Give censored values as text, such as \">100\".")
  if (kind_of(values) %in% c("dates", "durations")) {
    refuse("The response is a date or a duration. Give it as numbers, in the unit that you want predicted.")
  }
}

# The columns that a model with a formula reads from `newdata`; with `targets`, its response too.
formula_columns <- function(object, newdata, targets) {
  terms <- if (targets) object$terms else stats::delete.response(object$terms)
  # model.frame() would take an absent one from the formula's environment.
  absent <- setdiff(intersect(all.vars(terms), object$variables), names(newdata))
  if (length(absent)) refuse("`newdata` has no column ", quoted(absent), ".")
  frame <- stats::model.frame(terms, newdata, na.action = stats::na.pass)
  if (nrow(frame) != nrow(newdata)) refuse("`newdata` lacks the variables of the formula.")
  columns <- flattened(if (targets) frame[-1] else frame)
  if (targets) columns[object$targets] <- response_of(frame)
  extras <- setdiff(intersect(object$roles, names(newdata)), names(columns))
  columns[extras] <- newdata[extras]
  columns
}
