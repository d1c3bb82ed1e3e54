# A model's life: printed, plotted, stored, sent to workers, and interrupted.
source("support/common.R")

model <- evinet(log(y) ~ ., trials, preset = "fast")
expected <- predict(model, trials, interval = "prediction")
stopifnot(any(grepl("regression of log(y), from 120 rows", capture.output(model), fixed = TRUE)))
same(sum(summary(model)$relevance), 1, 1e-6)

drawn <- function(...) {
  file <- tempfile()
  pdf(file, compress = FALSE, useKerning = FALSE)
  plot(...)
  stopifnot(par("mfrow") == 1)
  dev.off()
  paste(readLines(file, skipNul = TRUE, encoding = "bytes"), collapse = "")
}
shows <- function(page, words) grepl(words, page, fixed = TRUE, useBytes = TRUE)
stopifnot(shows(drawn(model), "Training rows"), shows(drawn(model), "(site)"), shows(drawn(model), "Log evidence"))
stopifnot(shows(drawn(linear(site ~ a, trials), trials, which = "fit"), "(north)"))

file <- tempfile()
saveRDS(model, file)
same(predict(readRDS(file), trials, interval = "prediction"), expected, 0)
same(fitted(unserialize(serialize(readRDS(file), NULL))), expected[, "fit"])
invisible(gc())

job <- function(seed, model, trials) list(predict(model, trials), evinet(y ~ a, trials, preset = "fast", seed = seed))
workers <- parallel::makeCluster(1)
invisible(parallel::clusterEvalQ(workers, library(evinet)))
forked <- parallel::mclapply(c(1, 1), job, model, trials, mc.cores = 2)
answers <- c(forked, parallel::parLapply(workers, 1, job, model, trials))
parallel::stopCluster(workers)
for (answer in answers) {
  same(answer[[1]], expected[, "fit"])
  same(fitted(answer[[2]]), fitted(job(1, model, trials)[[2]]), 0)
}

private <- evinet(y ~ a, trials, preset = "fast", store_rows = FALSE)
stopifnot(!length(grepRaw(writeBin(trials$y[1:2], raw(), endian = "big"), serialize(private, NULL), fixed = TRUE)))
refused(fitted(private), "does not keep its training data")
stopifnot(!shows(drawn(private), "Training rows"))
refused(read_evinet(file), file)

# Unless it is interrupted, this fit takes hours. Its checkpoint shows that it has begun.
checkpoint <- tempfile()
system(sprintf("(until [ -s %s ]; do sleep 0.1; done; kill -INT %d)", shQuote(checkpoint), Sys.getpid()), wait = FALSE)
outcome <- tryCatch(
  evinet(y ~ ., trials, method = "evolve", preset = "paper", generations = 1e6, checkpoint = checkpoint),
  interrupt = function(condition) "interrupted"
)
same(outcome, "interrupted")
bar <- capture.output(again <- evinet(log(y) ~ ., trials, preset = "fast", progress = TRUE), type = "message")
stopifnot(any(grepl("100%", bar)))
same(fitted(again), expected[, "fit"])
