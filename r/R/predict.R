# Predictions, and how far they are from the response.

predict.evinet <- function(object, newdata = NULL, type = c("response", "class", "prob", "columns"),
                           interval = c("none", "confidence", "prediction"), level = 0.95, se.fit = FALSE, ...) {
  type <- match.arg(type)
  interval <- match.arg(interval)
  bars <- interval != "none" || se.fit
  classifies <- !is.null(object$classes)
  if (classifies && bars) refuse("Classes have no `interval` or `se.fit`. Use type = \"prob\".")
  if (!classifies && type %in% c("class", "prob")) refuse("This model predicts numbers. For classes, fit a factor.")
  if (type == "columns" && bars) refuse("type = \"columns\" has its own error bars. Drop `interval` and `se.fit`.")
  if (type != "columns" && "quantiles" %in% ...names()) refuse("`quantiles` needs type = \"columns\".")

  frame <- model_columns(object, newdata, targets = if (type == "columns") NA else FALSE)
  parts <- if (type != "columns") list(sd = bars, intervals = interval == "prediction", log_density = FALSE)
  options <- c(list(level = level, ...), parts)
  columns <- frame_of(ask("predict", object, model_table(object, frame), options, quiet = is.null(newdata)))
  row.names(columns) <- attr(frame, "row.names")
  if (is.null(newdata) && inherits(object$na.action, "exclude")) {
    rows <- stats::napredict(object$na.action, stats::setNames(seq_len(nrow(columns)), row.names(columns)))
    columns <- `row.names<-`(columns[rows, ], names(rows))
  }
  if (type == "columns") {
    return(columns)
  }
  if (classifies) {
    return(if (type == "prob") class_probabilities(object, columns) else class_labels(object, columns))
  }
  outside <- sum(columns$extrapolating, na.rm = TRUE)
  if (bars && outside) {
    warn(sprintf("%d of the rows lie outside what training covered, so their error bars may be too narrow.", outside))
  }
  part <- function(end) by_target(columns, object$targets, end)
  fit <- if (interval == "none") part("mean") else intervals(object, columns, interval, level)
  if (se.fit) list(fit = fit, se.fit = part("model_sd"), df = Inf, residual.scale = part("noise_sd")) else fit
}

# A vector for one target, and a matrix for several.
by_target <- function(columns, targets, end) {
  values <- labelled(columns[paste0(targets, "_", end)], targets)
  if (length(targets) == 1) stats::setNames(values[, 1], row.names(columns)) else values
}

labelled <- function(columns, names) {
  values <- unlist(columns, use.names = FALSE)
  matrix(values, nrow(columns), length(names), dimnames = list(row.names(columns), names))
}

intervals <- function(object, columns, interval, level) {
  each <- Map(function(target, kind) {
    own <- function(end) columns[[paste0(target, "_", end)]]
    if (interval == "prediction") {
      ends <- list(own("lower"), own("upper"))
    } else {
      half <- stats::qnorm((1 + level) / 2) * own("model_sd")
      ends <- list(own("mean") - half, own("mean") + half)
      if (kind != "real") ends[[1]] <- pmax(ends[[1]], 0)
      if (kind == "proportion") ends[[2]] <- pmin(ends[[2]], 1)
    }
    `rownames<-`(cbind(fit = own("mean"), lwr = ends[[1]], upr = ends[[2]]), row.names(columns))
  }, object$targets, object$target_kinds)
  if (length(each) == 1) each[[1]] else each
}

class_names <- function(object) enc2utf8(as.character(object$classes))

class_labels <- function(object, columns) {
  labels <- object$classes[match(columns[[paste0(object$targets, "_class")]], class_names(object))]
  stats::setNames(labels, row.names(columns))
}

# A level that no training row had gets 0.
class_probabilities <- function(object, columns) {
  names <- paste0(object$targets, "_p_", class_names(object))
  columns[setdiff(names, names(columns))] <- list(0 * columns$extrapolating)
  labelled(columns[names], as.character(object$classes))
}

fitted.evinet <- function(object, ...) predict(object, NULL, ...)

residuals.evinet <- function(object, ...) {
  observed <- observed_of(object, model_columns(object, NULL))
  if (is.null(object$classes)) {
    expected <- fitted(object, ...)
  } else {
    expected <- fitted(object, type = "prob", ...)
    observed <- outer(as.integer(observed), seq_along(object$classes), "==")
  }
  expected[] <- stats::naresid(object$na.action, observed) - expected
  expected
}

# The response: a factor, or a matrix in which censored values are NA.
observed_of <- function(object, frame) {
  absent <- setdiff(object$targets, names(frame))
  if (length(absent)) refuse("`newdata` has no column ", quoted(absent), ".")
  if (!is.null(object$classes)) {
    y <- frame[[object$targets]]
    labels <- as.character(object$classes)
    return(factor(labels[match(y, if (is.numeric(y)) suppressWarnings(as.double(labels)) else labels)], labels))
  }
  numbers <- lapply(frame[object$targets], function(y) suppressWarnings(as.double(as.vector(y))))
  labelled(list2DF(numbers), object$targets)
}

evinet_evaluate <- function(object, newdata, y = NULL, ...) {
  list_of(ask("evaluate", object, model_table(object, model_columns(object, newdata, TRUE, y)), list(...)))
}
