\name{suggest}
\alias{suggest}
\title{Choose the Next Experiments}
\description{Fits the runs so far, and chooses the next ones. With few results or none, it spreads them evenly.}
\usage{
suggest(data, target, goal, count = NULL, range = NULL, fix = NULL, require = NULL,
        candidates = NULL, level = NULL, ..., progress = FALSE)
}
\arguments{
\item{data}{A data frame with a row for each run. One whose target is \code{NA} is under way. Every column is an input,
  unless it is a target, a bounded result or named by \code{ignore}.}
\item{target}{The names of one or more columns.}
\item{goal}{\code{"min"}, \code{"max"}, \code{"explore"} or a number to hit; one for all targets, or one for each.}
\item{count}{How many runs to choose; one unless given.}
\item{range}{A named list. Two numbers are a span, and \code{c(low = 30, high = 110, step = 5)} is one in steps. Any
  other vector, or a list, gives the allowed values. An input without a range keeps to what \code{data} holds.}
\item{fix}{A named list of inputs to hold at one value.}
\item{require}{Conditions that are linear in the inputs, as \code{"2*a + b <= 120"}, or that bound a measured column, as
  \code{"impurity < 0.5"}.}
\item{candidates}{A data frame from whose rows the runs are picked.}
\item{level}{The probability that an interval holds.}
\item{\dots, progress}{As for \code{\link{evinet}}.}
}
\value{A data frame of the runs' inputs, and then their predictions as from \code{predict(type = "columns")}. Runs that
were picked from \code{candidates} keep their row names.}
\examples{
runs <- data.frame(dose = c(0, 2, 4, 6, 8, 10), cost = c(25, 9, 1, 1, 9, 25))
suggest(runs, "cost", "min", range = list(dose = 0:10))
}
