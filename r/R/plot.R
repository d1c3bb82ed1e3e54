# A model at a glance.

plot.evinet <- function(x, newdata = NULL, which = c("fit", "relevance", "front"), y = NULL, size = NULL, ...) {
  panels <- match.arg(which, several.ok = TRUE)
  if (missing(which) && is.null(newdata) && is.null(x$frame)) panels <- setdiff(panels, "fit")
  found <- summary(x, size = size)
  count <- length(panels) + if ("fit" %in% panels) length(x$targets) - 1 else 0
  if (count > 1) {
    before <- graphics::par(mfrow = rev(grDevices::n2mfrow(min(count, 9))))
    on.exit(graphics::par(before))
  }
  if ("fit" %in% panels) plot_fit(x, newdata, y, size = size, ...)
  if ("relevance" %in% panels) plot_relevance(found$relevance)
  if ("front" %in% panels) plot_front(found$front, found$weights)
  invisible(x)
}

plot_fit <- function(object, newdata, y, ...) {
  frame <- model_columns(object, newdata, TRUE, y)
  observed <- observed_of(object, frame)
  columns <- frame_of(ask("predict", object, model_table(object, frame), list(...), quiet = is.null(newdata)))
  main <- if (is.null(newdata)) "Training rows" else "New rows"
  if (!is.null(object$classes)) {
    counts <- table(Observed = observed, Predicted = class_labels(object, columns))
    return(graphics::mosaicplot(counts, main = main, color = TRUE))
  }
  for (target in object$targets) {
    own <- function(end) columns[[paste0(target, "_", end)]]
    ends <- range(own("lower"), own("upper"), observed[, target], finite = TRUE)
    plot(own("mean"), observed[, target], ylim = ends, type = "n", main = main,
         xlab = paste("Predicted", target), ylab = "Observed, and prediction interval")
    graphics::segments(own("mean"), own("lower"), y1 = own("upper"), col = "grey80")
    graphics::abline(0, 1, lty = 2)
    graphics::points(own("mean"), observed[, target], pch = 20)
  }
}

plot_relevance <- function(relevance) {
  shares <- 100 * rev(utils::head(c(relevance, numeric()), 15))
  if (!length(shares)) shares <- c("no inputs" = 0)
  graphics::dotchart(shares, xlim = c(0, max(shares, 1)), pch = 19, main = "Relevance", xlab = "Share of variation (%)")
}

plot_front <- function(front, chosen) {
  plot(front$weights, front$log_evidence, type = "b", pch = ifelse(front$weights == chosen, 19, 1), log = "x",
       main = "The best network at each size", xlab = "Weights", ylab = "Log evidence")
}
