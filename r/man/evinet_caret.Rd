\name{evinet_caret}
\alias{evinet_caret}
\title{A Model for caret}
\description{
Pass it to \code{caret::train} as its \code{method}, for regression or classes. Nothing needs tuning, so the grid holds
only \code{preset = "default"}. Further arguments of \code{train} are options of \code{\link{evinet}}.
Give \code{train} an \code{x} and a \code{y} to keep factors and missing values as they are.
}
\usage{evinet_caret()}
\value{A list that describes the model to caret.}
\examples{
\dontrun{
caret::train(iris[1:4], iris$Species, method = evinet_caret(),
             tuneGrid = data.frame(preset = "fast"),
             trControl = caret::trainControl("cv", number = 5))
}
}
