# The next experiments of a campaign.

suggest <- function(data, target, goal, count = NULL, range = NULL, fix = NULL, require = NULL, candidates = NULL,
                    level = NULL, ..., progress = FALSE) {
  data <- as_frame(data, "data")
  flags <- names(data) %in% target & vapply(data, is.logical, NA)
  data[flags] <- lapply(data[flags], as.double)
  check_named(range, "the items of `range`")
  check_named(fix, "the items of `fix`")
  options <- as_json(list(
    goal = goal, count = count, require = require, level = level,
    range = if (length(range)) lapply(range, as_range), fix = if (length(fix)) lapply(fix, as_values)
  ))
  table <- as_table(data, "data")
  if (!is.null(candidates)) candidates <- as_frame(candidates, "candidates")
  offered <- if (!is.null(candidates)) as_table(candidates, "candidates")
  json <- fit_json(list(target = target, ...))
  result <- with_progress(progress, function(show) .Call(C_suggest, table, offered, json, options, show))
  warn(result$warnings)

  runs <- frame_of(result)
  for (name in intersect(names(runs), names(data))) runs[[name]] <- typed_like(runs[[name]], data[[name]])
  if (!is.null(candidates)) {
    # Their other columns, such as a date, keep their types. The predictions of an earlier plan are not among those.
    rows <- list_of(result)$candidate_rows + 1
    words <- intersect(names(Filter(is.character, result$columns)), names(candidates))
    runs[words] <- candidates[rows, words, drop = FALSE]
    row.names(runs) <- attr(candidates, "row.names")[rows]
  }
  runs
}

as_range <- function(values) {
  if (is.numeric(values) && any(c("low", "high", "step") %in% names(values))) {
    as.list(values)
  } else if (is.numeric(values) && length(values) == 2) {
    list(low = values[[1]], high = values[[2]])
  } else {
    as_values(unlist(values))
  }
}

as_values <- function(values) if (is.null(values)) list() else cells_of(values, kind_of(values))

typed_like <- function(values, given) {
  if (is.factor(given)) {
    factor(values, union(levels(given), values))
  } else if (is.logical(given) && all(values %in% c("TRUE", "FALSE"))) {
    as.logical(values)
  } else if (inherits(given, "difftime")) {
    `units<-`(as.difftime(values, units = "secs"), units(given))
  } else {
    values
  }
}
