\name{evinet}
\alias{evinet}
\alias{evinet.formula}
\alias{evinet.default}
\alias{evinet_options}
\title{Fit Small Bayesian Neural Networks to a Table}
\description{
Finds the smallest neural network that the data support, and a committee of larger ones that predicts with error bars.
Give the data as they are: numbers are scaled, categories encoded and missing inputs imputed.
}
\usage{
evinet(x, ...)

\method{evinet}{formula}(formula, data = NULL, weights = NULL, subset = NULL,
       na.action = stats::na.pass, ..., progress = FALSE)

\method{evinet}{default}(x, y, weights = NULL, ..., progress = FALSE)

evinet_options()
}
\arguments{
\item{formula}{Such as \code{y ~ .}, \code{log(y) ~ a + I(b^2)} or \code{cbind(y1, y2) ~ a}. Networks find interactions
  for themselves, so \code{a * b} is \code{a + b}. A dot leaves out the columns that \code{weights}, \code{group},
  \code{exposure} and \code{sigma} name.}
\item{data}{A data frame of numbers, factors, text, logicals, dates and durations.}
\item{x}{The inputs, as a data frame, a matrix or a vector.}
\item{y}{The response, with a column for each target if there are several.}
\item{weights}{How much each row counts, or the name of a column that says so. Only the ratios matter. Unlike those of
  \code{\link{lm}}, they do not say that a row was measured more exactly: the option \code{sigma} does.}
\item{subset, na.action}{As for \code{\link{lm}}, but rows with missing inputs are kept unless you say otherwise.}
\item{\dots}{Options, such as \code{preset = "fast"}, \code{seed = 2} or \code{group = "subject"}.
  \code{evinet_options()} lists them. \code{TRUE} and \code{FALSE} stand for \code{"yes"} and \code{"no"}.}
\item{progress}{Whether to draw a progress bar.}
}
\details{
A numeric response is a regression, and a factor or a logical is classes. Text is read as the cells of a file are, so a
response such as \code{c("1.2", "<0.5")} holds a censored value. A factor's levels are kept letter for letter.

The same data, options and \code{seed} give the same model, here and from the \code{evinet} command.
\code{\link{set.seed}} has no effect on it.

An interrupt ends the call without a model. With \code{checkpoint = "file"} the same call then resumes.

Errors in the input have the class \code{evinet_error}, and warnings the class \code{evinet_warning}.
}
\value{
A model of class \code{evinet}. It survives \code{\link{saveRDS}}, and can be sent to parallel workers that have loaded
the package. It keeps the training data, unless \code{store_rows = FALSE}.

\code{evinet_options} gives a data frame with a row for each option.
}
\seealso{\code{\link{predict.evinet}}, \code{\link{summary.evinet}}, \code{\link{write_evinet}}, \code{\link{suggest}},
\code{\link{evinet_caret}}}
\examples{
model <- evinet(Ozone ~ ., airquality, preset = "fast")
model
predict(model, airquality[1:3, ], interval = "prediction")

evinet_options()[c("name", "help")]
}
