# Errors and warnings, in R's terms.

refuse <- function(...) stop(errorCondition(paste0(...), class = "evinet_error"))

warn <- function(messages) {
  for (message in messages) warning(warningCondition(message, class = "evinet_warning"))
}

quoted <- function(names) toString(dQuote(names, FALSE), width = 200)

# Options for reading files have no place in R, where the columns have types.
own_remedies <- c(
  missing = "Correct the cell, or make it NA. If the column holds categories, make it a factor.",
  decimal = "Give the column as numbers.",
  date_order = "Give the column as dates."
)

# src/glue.c calls this when the engine fails.
engine_error <- function(json, is_input) {
  fault <- jsonlite::parse_json(json)
  if (fault$option %in% names(own_remedies)) fault$remedy <- own_remedies[[fault$option]]
  message <- trimws(paste0(fault$place, if (nzchar(fault$place)) ": ", fault$cause, " ", fault$remedy))
  if (is_input) refuse(message) else stop(message, call. = FALSE)
}
