\name{predict.evinet}
\alias{predict.evinet}
\alias{fitted.evinet}
\alias{residuals.evinet}
\alias{evinet_evaluate}
\title{Predictions, Residuals and Scores}
\description{Means with error bars, or classes with probabilities; and how far those are from the response.}
\usage{
\method{predict}{evinet}(object, newdata = NULL,
        type = c("response", "class", "prob", "columns"),
        interval = c("none", "confidence", "prediction"),
        level = 0.95, se.fit = FALSE, ...)

\method{fitted}{evinet}(object, ...)

\method{residuals}{evinet}(object, ...)

evinet_evaluate(object, newdata, y = NULL, ...)
}
\arguments{
\item{object}{A model.}
\item{newdata}{A data frame or a matrix; \code{NULL} stands for the training data. Columns are matched by name. For a
  model fitted to \code{x} and \code{y}, they are matched by position if either side has no names.}
\item{type}{\code{"response"} gives the means or the likeliest classes, and \code{"class"} insists on classes.
  \code{"prob"} gives each class's probability. \code{"columns"} gives all that the command \code{evinet predict} writes.}
\item{interval}{\code{"prediction"} holds a new observation with probability \code{level}. It comes from the predictive
  distribution, and need not be symmetric. \code{"confidence"} is for the true mean. It is a normal approximation from
  \code{se.fit}, cut off at the values that the target can take.}
\item{level}{The probability that an interval holds.}
\item{se.fit}{Whether to give standard errors too.}
\item{y}{The response, if \code{newdata} does not hold it.}
\item{\dots}{\code{size}: use the best network of at most so many weights, alone; \code{summary(object)$front} lists them.
  \code{members}: the most members of the committee to average; 1 is the best small network alone.
  \code{threads}. With \code{type = "columns"}, \code{quantiles}: some probabilities.
  For \code{evinet_evaluate}, \code{level}.}
}
\value{
\code{predict} gives a vector, or with \code{interval} a matrix of \code{fit}, \code{lwr} and \code{upr}. For several
targets these become a matrix and a list of matrices. As with \code{\link{lm}}, they are on the scale of the formula's
response, such as \code{log(y)}. With \code{se.fit} it gives a list of \code{fit}, \code{se.fit} (the uncertainty of the
mean), \code{df} (infinite) and \code{residual.scale} (each row's noise). Error bars for rows outside what training
covered draw a warning; the column \code{extrapolating} of \code{type = "columns"} marks those rows.

\code{residuals} gives the response less its prediction, or \code{NA} where it is missing or censored. For classes it
gives a matrix of indicators less probabilities. Residuals understate the error on new rows.

\code{evinet_evaluate} gives a list of scores, such as \code{rmse} and \code{coverage}, or \code{error_rate} and
\code{log_loss}.
}
\examples{
model <- evinet(Species ~ ., iris[c(TRUE, FALSE), ], preset = "fast")
predict(model, iris[c(2, 52, 102), ], type = "prob")
evinet_evaluate(model, iris[c(FALSE, TRUE), ])$error_rate
}
