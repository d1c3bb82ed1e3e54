# What a fit found.

summary.evinet <- function(object, ...) {
  text <- text_of(ask("summary", object, options = list(format = "full", ...), quiet = TRUE))
  found <- list_of(ask("summary", object, options = list(...), quiet = TRUE))
  found$relevance <- unlist(found$relevance)
  found$front <- jsonlite::flatten(found$front)
  structure(found, text = text, class = "summary.evinet")
}

print.summary.evinet <- function(x, ...) {
  cat(attr(x, "text"))
  invisible(x)
}

print.evinet <- function(x, ...) {
  cat(text_of(ask("summary", x, options = list(format = "text"), quiet = TRUE)))
  invisible(x)
}

nobs.evinet <- function(object, ...) summary(object)$rows
