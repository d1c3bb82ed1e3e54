library(evinet)
options(warn = 2)

same <- function(actual, expected, tolerance = 1e-12) {
  verdict <- all.equal(actual, expected, tolerance = tolerance)
  if (!isTRUE(verdict)) stop(deparse1(substitute(actual)), ": ", toString(verdict))
}

near <- function(actual, expected, within) stopifnot(length(actual) > 0, abs(actual - expected) < within)

refused <- function(code, words) {
  message <- tryCatch({
    code
    "no error"
  }, evinet_error = conditionMessage)
  if (!grepl(words, message, fixed = TRUE)) stop(deparse1(substitute(code)), ": ", message)
}

quietly <- function(code) suppressWarnings(code, classes = "evinet_warning")

warned <- function(code, words) {
  messages <- character()
  value <- quietly(withCallingHandlers(code, evinet_warning = function(own) messages <<- c(messages, own$message)))
  if (!any(grepl(words, messages, fixed = TRUE))) stop(deparse1(substitute(code)), " warned of: ", toString(messages))
  invisible(value)
}

linear <- function(...) evinet(..., method = "fixed", layers = "none")

set.seed(1)
rows <- 120
trials <- data.frame(
  a = round(runif(rows, 1, 5), 3),
  b = round(runif(rows, -2, 2), 3),
  site = factor(sample(c("north", "south", "east"), rows, TRUE), c("south", "north", "west", "east")),
  wet = runif(rows) < 0.5,
  day = as.Date("2024-01-01") + sample(300, rows)
)
trials$y <- with(trials, a + b^2 + (site == "north") + wet + as.numeric(day - min(day)) / 100)
trials$y <- round(trials$y + rnorm(rows, 0, 0.2), 3)
