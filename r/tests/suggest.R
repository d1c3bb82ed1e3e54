source("support/common.R")

runs <- data.frame(dose = numeric(), salt = factor(character(), c("b", "a")), stirred = logical(), cost = numeric())
range <- list(dose = 0:10, salt = c("a", "b"), stirred = c(TRUE, FALSE))
plan <- suggest(runs, "cost", "min", count = 12, range = range)
stopifnot(nrow(unique(plan)) == 12, plan$dose %in% 0:10, is.logical(plan$stirred), is.na(plan$cost_mean))
same(levels(plan$salt), c("b", "a"))

runs <- transform(plan[1:3], cost = (dose - 4.4)^2 + 3 * (salt == "a") + stirred)
best <- suggest(runs, "cost", "min", range = list(dose = c(0, 10)), fix = list(stirred = FALSE))
near(best$dose, 4.4, 0.5)
stopifnot(best$salt == "b", !best$stirred)
stopifnot(suggest(runs, "cost", "min", range = list(dose = list(0.5, 9.5)))$dose == 0.5)
stopifnot(suggest(runs, "cost", "min", range = range, require = "dose >= 7")$dose >= 7)

shelf <- data.frame(dose = c(0.5, 4.5, 9.5), salt = "b", stirred = FALSE, made = as.Date("2024-05-01") + 1:3)
row.names(shelf) <- c("low", "middle", "high")
picked <- suggest(runs, "cost", "min", candidates = shelf)
same(picked[names(shelf)], shelf["middle", ])

refused(suggest(runs, "cost", "best"), "`goal`")
refused(suggest(runs, "cost", "min", range = c(0, 10)), "needs a name")
refused(suggest(runs, "cost", "min", range = list(dose = c(low = 1, step = 1))), "a high end")
