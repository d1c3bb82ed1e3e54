# The package gives the command's results, and each reads the other's models.
source("support/common.R")

command <- function(...) {
  output <- system2(system.file("engine/bin/evinet", package = "evinet"), shQuote(c(...)), stdout = TRUE)
  stopifnot(is.null(attr(output, "status")))
  output
}
csv <- function(frame) {
  file <- tempfile()
  write.csv(frame, file, row.names = FALSE)
  file
}
columns <- function(...) {
  frame <- read.csv(text = command(..., "--quiet"), check.names = FALSE)
  frame$extrapolating <- frame$extrapolating == 1
  frame
}
same(trimws(sub("evinet", "", command("--version"))), as.character(packageVersion("evinet")))

trials$a[c(3, 50)] <- NA
trials$site[9] <- NA
trials$y[11] <- NA
trials$w <- rep(1:3, 40)
trials$batch <- rep(1:20, each = 6)
trials$at <- as.POSIXct("2024-03-01", tz = "UTC") + 3600 * sample(rows) + 61
file <- csv(trials)
theirs <- tempfile()
ours <- tempfile()

agree <- function(model, ...) {
  command("fit", file, "--out", theirs, "--quiet", ...)
  expected <- columns("predict", theirs, file)
  same(quietly(predict(model, trials, type = "columns")), expected)
  same(quietly(predict(read_evinet(theirs), trials, type = "columns")), expected)
  same(columns("predict", write_evinet(model, ours), file), expected)
  scores <- jsonlite::fromJSON(command("evaluate", theirs, file, "--json", "--quiet"))
  scores$warnings <- NULL
  same(quietly(evinet_evaluate(model, trials))[names(scores)], scores)
}
model <- quietly(evinet(y ~ ., trials, seed = 100000))
agree(model, "--target", "y", "--seed", "100000")
size <- summary(model)$front$weights[1]
small <- columns("predict", theirs, file, "--size", size)
same(quietly(predict(model, trials, type = "columns", size = size)), small)
same(columns("predict", write_evinet(model, ours, size = size), file), small)
same(summary(model, size = size)$weights, size)
refused(predict(model, size = 0), "`size` is 0")
refused(predict(model, size = size, members = 2), "Drop `size` or `members`")

agree(
  quietly(evinet(site ~ . - day, trials, weights = w, preset = "fast")),
  "--target", "site", "--ignore", "day", "--weight", "w", "--preset", "fast"
)
agree(
  quietly(evinet(cbind(b, y) ~ a + wet, trials, group = "batch", preset = "fast", store_rows = FALSE)),
  "--target", "b,y", "--inputs", "a,wet", "--group", "batch", "--preset", "fast", "--store-rows", "no"
)
model <- quietly(evinet(trials[c("a", "b")], trials$y, method = "fixed", layers = c(3, 2), restarts = 1))
agree(model, "--target", "y", "--inputs", "a,b", "--method", "fixed", "--layers", "3,2", "--restarts", "1")

same(capture.output(summary(read_evinet(theirs))), command("show", theirs))
source <- evinet_export(read_evinet(theirs), "c", size = 99, plain = TRUE, precision = "float")
flags <- c("--to", "c", "--size", 99, "--plain", "--precision", "float")
same(strsplit(source, "\n")[[1]], command("export", theirs, flags))
stopifnot("xl/workbook.xml" %in% unzip(evinet_export(model, "excel", ours), list = TRUE)$Name)
same(readBin(evinet_export(model, "onnx", ours), "raw", 1e6), evinet_export(model, "onnx"))
stopifnot(any(grepl("</html>", readLines(quietly(evinet_report(model, ours, trials))))))

runs <- na.omit(trials[1:25, c("a", "b", "site", "y")])
runs$site <- droplevels(runs$site)
plan <- quietly(suggest(runs, "y", "min", count = 2, range = list(a = c(low = 1, high = 5, step = 0.5), b = c(-1, 1))))
plan$site <- as.character(plan$site)
ranges <- c("--range", "a=1:5:0.5", "--range", "b=-1:1")
same(plan, columns("suggest", csv(runs), "--target", "y", "--goal", "min", "--count", 2, ranges))
