\name{write_evinet}
\alias{write_evinet}
\alias{read_evinet}
\alias{evinet_export}
\alias{evinet_report}
\title{Model Files, Exports and Reports}
\description{
\code{write_evinet} and \code{read_evinet} use the model files of the \code{evinet} command and the Python package.
\code{evinet_export} writes a model for use without Evinet, and \code{evinet_report} writes one HTML page of plots.
}
\usage{
write_evinet(object, file, size = NULL)

read_evinet(file)

evinet_export(object, to, file = NULL, ...)

evinet_report(object, file, newdata = NULL, y = NULL, ...)
}
\arguments{
\item{object}{A model.}
\item{file}{A path.}
\item{to}{\code{"c"}, \code{"python"}, \code{"onnx"}, \code{"formula"}, \code{"latex"} or \code{"excel"}.}
\item{newdata, y}{Rows to set against their predictions, as for \code{\link{evinet_evaluate}}.}
\item{size}{Write the best network of at most so many weights, alone.}
\item{\dots}{\code{size}, and the other options of the command \code{evinet export}: \code{members},
  \code{prefix}, \code{plain = TRUE} for no error bars, and \code{precision = "float"} for C and ONNX.}
}
\details{
Files and exports do not hold the formula. They take its columns after any transformation, under names such as
\code{I(b^2)}, and durations in seconds. To keep the formula, use \code{\link{saveRDS}}.

They may hold training rows, unless the model was fitted with \code{store_rows = FALSE}.
}
\value{\code{read_evinet} gives a model, and the others \code{file}. Without a file, \code{evinet_export} gives the text,
or for ONNX and Excel the bytes.}
\examples{
model <- evinet(dist ~ speed, cars, preset = "fast")
cat(evinet_export(model, "formula"))
file <- write_evinet(model, tempfile(fileext = ".json"))
predict(read_evinet(file), data.frame(speed = 20))
}
