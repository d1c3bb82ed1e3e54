\name{summary.evinet}
\alias{summary.evinet}
\alias{plot.evinet}
\title{What a Fit Found}
\description{The committee, the best small network, and how much each input matters.}
\usage{
\method{summary}{evinet}(object, ...)

\method{plot}{evinet}(x, newdata = NULL, which = c("fit", "relevance", "front"),
     y = NULL, size = NULL, ...)
}
\arguments{
\item{object, x}{A model.}
\item{newdata, y}{Rows to set against their predictions, as for \code{\link{evinet_evaluate}}.}
\item{which}{The panels to draw: observed against predicted values, the 15 most relevant inputs, and the evidence
  of the best network at each size.}
\item{size}{Describe the best network of at most so many weights, alone.}
\item{\dots}{For \code{summary}, \code{size}. For \code{plot}, \code{level} and \code{members}, as in \code{\link{predict.evinet}}.}
}
\value{
\code{summary} gives a list of the fields of \code{evinet show --json}, such as \code{shape}, \code{weights},
\code{effective_weights}, \code{log_evidence}, \code{relevance} and \code{leave_one_out}. It prints as that command does.
Its \code{front} is a data frame of the best network at each size.
}
\examples{
model <- evinet(log(Volume) ~ Girth + Height, trees, preset = "fast")
summary(model)$relevance
plot(model)
}
