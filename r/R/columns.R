# R's vectors as the columns of the engine's tables.

# A data frame with a column for each one of a matrix in `frame`, named as lm() names coefficients.
flattened <- function(frame) {
  parts <- Map(function(values, name) {
    if (!is.matrix(values)) {
      return(stats::setNames(list(values), name))
    }
    ends <- if (sum(nzchar(colnames(values))) < ncol(values)) seq_len(ncol(values)) else colnames(values)
    columns <- lapply(seq_len(ncol(values)), function(column) unname(unclass(values)[, column]))
    stats::setNames(columns, if (ncol(values) == 1) name else paste0(name, ends))
  }, frame, names(frame))
  structure(as.list(do.call(c, unname(parts))), class = "data.frame", row.names = .row_names_info(frame, 0))
}

# A data frame, a list of columns, a matrix or one vector. Columns without names are x1, x2 and so on.
as_frame <- function(values, argument, stem = "x") {
  if (is.list(values) && !is.data.frame(values)) {
    check_named(values, paste0("the columns of `", argument, "`"))
    rows <- unique(vapply(values, NROW, 0))
    if (length(rows) != 1) refuse("`", argument, "` needs columns of one length.")
    values <- structure(values, class = "data.frame", row.names = seq_len(rows))
  }
  if (is.data.frame(values)) {
    return(as.data.frame(values))
  }
  if (is.null(values) || length(dim(values)) > 2) refuse("`", argument, "` must be a data frame, a matrix or a vector.")
  frame <- if (length(dim(values)) == 2) as.data.frame(as.matrix(values)) else data.frame(values)
  if (!has_names(values)) names(frame) <- paste0(stem, seq_along(frame))
  frame
}

has_names <- function(values) if (is.list(values)) !is.null(names(values)) else !is.null(colnames(values))

kind_of <- function(values) {
  if (is.factor(values)) {
    "levels"
  } else if (inherits(values, c("Date", "POSIXt"))) {
    "dates"
  } else if (inherits(values, "difftime")) {
    "durations"
  } else if (is.numeric(values) && length(dim(values)) < 2) {
    "numbers"
  } else if (is.character(values) || is.logical(values)) {
    "text"
  } else {
    NA_character_
  }
}

kinds_of <- function(frame) vapply(frame, kind_of, "")

# Dates go as text, so that the model knows them for dates, and the command can read them from a file.
cells_of <- function(values, kind) {
  switch(kind,
    numbers = as.double(values),
    durations = as.double(values, units = "secs"),
    dates = if (inherits(values, "Date")) format(values) else format(as.POSIXct(values), "%F %H:%M:%OS6", tz = "UTC"),
    as.character(values)
  )
}

# What src/glue.c takes. `learnt` holds the kinds that the columns had in training.
as_table <- function(frame, source, learnt = character()) {
  if (!length(frame)) frame[["(none)"]] <- numeric(nrow(frame)) # Only its columns tell a table's rows.
  kinds <- kinds_of(frame)
  if (anyNA(kinds)) {
    refuse(
      source, ": column ", quoted(names(frame)[is.na(kinds)][1]), " is not of a type that Evinet takes. ",
      "Give numbers, factors, text, logicals, dates or durations."
    )
  }
  before <- learnt[names(frame)]
  worded <- c("levels", "text")
  for (index in which(before != kinds & !(before %in% worded) & !(kinds %in% worded))) {
    if (all(is.na(frame[[index]]))) next
    refuse(source, ": column ", quoted(names(frame)[index]), " holds ", kinds[index], ", but held ", before[index], ".")
  }
  verbatim <- ifelse(before %in% worded, before, kinds) == "levels"
  structure(Map(cells_of, frame, kinds), source = source, verbatim = unname(verbatim))
}
