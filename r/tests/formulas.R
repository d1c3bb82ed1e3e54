# Formulas and predictions mean what they do for lm(), to which a linear network is close.
source("support/common.R")
inputs <- function(model) summary(model)$columns$name
fresh <- trials[c(7, 2, 30), ]

formula <- y ~ scale(a) + poly(b, 2) + site + wet + day
model <- linear(formula, trials)
peer <- lm(formula, trials)
for (interval in c("none", "confidence", "prediction")) {
  answers <- lapply(list(model, peer), predict, fresh, interval = interval, level = 0.8)
  same(answers[[1]], answers[[2]], 0.002)
}
same(predict(model, fresh, se.fit = TRUE)$se.fit, predict(peer, fresh, se.fit = TRUE)$se.fit, 0.03)
same(predict(model, fresh[2, ]), fitted(model)[2])
same(residuals(model), residuals(peer), 0.02)
same(dim(predict(model, fresh[0, ], interval = "prediction")), c(0L, 3L))
same(names(predict(model, fresh, type = "columns", quantiles = 0.1))[7:8], c("y_q0.1", "y_log_density"))
warned(predict(model, transform(fresh, a = 50), se.fit = TRUE), "3 of the rows lie outside")
warned(predict(model, transform(fresh, site = "moon")), "\"moon\" was not seen")

model <- evinet(log(y) ~ a + I(b^2), trials, subset = wet, method = "fixed", layers = "none")
same(fitted(model), fitted(lm(log(y) ~ a + I(b^2), trials, subset = wet)), 0.01)
same(inputs(update(model, . ~ . - a)), c("I(b^2)", "log(y)"))
same(inputs(linear(y ~ a * b, trials)), c("a", "b", "y"))
same(predict(linear(y ~ . - a - site - day, trials), fresh[c("wet", "b")]), predict(linear(y ~ b + wet, trials), fresh))
near(predict(quietly(linear(y ~ 1, trials)), fresh), mean(trials$y), 0.01)
same(colnames(residuals(linear(cbind(log(y), b, twice = 2 * a) ~ wet, trials))), c("log(y)", "b", "twice"))
same(evinet(data = trials, formula = y ~ a, preset = "fast")$formula, y ~ a)
degree <- 2
same(predict(linear(y ~ poly(b, degree), trials), fresh), predict(linear(y ~ poly(b, 2), trials), fresh))
same(names(predict(linear(cbind(y, b) ~ a, trials), fresh, interval = "confidence")), c("y", "b"))
odd <- data.frame(`dose, mg` = trials$a, id = 1:rows, `y (%)` = trials$a + 1:rows + trials$b, check.names = FALSE)
near(residuals(linear(`y (%)` ~ `dose, mg` + id, odd)), 0, 3)

# Weights.
weighted <- transform(trials, w = as.numeric(wet))
model <- evinet(y ~ ., weighted[c("a", "w", "y")], weights = w, method = "fixed", layers = "none")
same(nobs(model), sum(trials$wet))
same(predict(model, fresh), predict(lm(y ~ a, trials, subset = wet), fresh), 0.02)
same(predict(linear(trials["a"], trials$y, weights = weighted$w), fresh), predict(model, fresh))
same(predict(evinet(y ~ a, weighted, weights = 2 * w, method = "fixed", layers = "none"), fresh), predict(model, fresh))

# Missing values.
gaps <- trials[c("a", "b", "y")]
gaps$a[2] <- NA
gaps$y[4] <- NA
model <- quietly(linear(y ~ ., gaps))
same(c(nobs(model), anyNA(fitted(model)), which(is.na(residuals(model)))), c(119, 0, `4` = 4))
same(length(fitted(linear(y ~ ., gaps, na.action = na.omit))), 118)
same(which(is.na(residuals(linear(y ~ ., gaps, na.action = na.exclude)))), c(`2` = 2, `4` = 4))
warned(predict(model, data.frame(a = NA, b = 0)), "1 missing value imputed")

# Units, time zones and spellings do not change a prediction.
timed <- data.frame(
  span = as.difftime(trials$a, units = "hours"), at = as.POSIXct(trials$day) + 0.25,
  level = factor(ifelse(trials$wet, " NA", "NA")), y = trials$y
)
model <- quietly(linear(y ~ ., timed))
moved <- transform(timed, span = `units<-`(span, "mins"), level = as.character(level))
attr(moved$at, "tzone") <- "Asia/Tokyo"
same(predict(model, moved), fitted(model))
near(diff(predict(model, transform(timed[c(1, 1), ], level = c("NA", " NA")))), 1, 0.6)
refused(predict(model, transform(timed, span = 2)), "\"span\" holds numbers, but held durations")

# Classes keep the response's type and order.
model <- linear(site ~ I(y - a - b^2) + wet + day, trials)
chances <- predict(model, trials, type = "prob")
same(colnames(chances), levels(trials$site))
stopifnot(chances[, "west"] == 0)
same(residuals(model)[, "east"], (trials$site == "east") - chances[, "east"])
near(mean((chances[, "north"] > 0.5) == (trials$site == "north")), 1, 0.05)
same(unname(predict(model, trials)), factor(colnames(chances)[max.col(chances, "first")], levels(trials$site)))
same(unname(predict(linear(a > 3 ~ a + b, trials), data.frame(a = c(1.5, 4.5), b = 0))), c(FALSE, TRUE))
model <- linear(I(1e5 * wet) ~ y, trials, task = "classification")
same(residuals(model)[, "100000"], trials$wet - fitted(model, type = "prob")[, 2])
same(summary(linear(as.numeric(wet) ~ y, trials))$task, "regression")

# x and y.
x <- unname(as.matrix(trials[c("a", "b")]))
model <- linear(x, trials$y)
same(predict(model, x[1:3, ]), predict(linear(y ~ a + b, trials), trials[1:3, ]))
same(predict(linear(trials$y ~ x), list(x = x[1:3, ])), predict(model, x[1:3, ]))
same(evinet_evaluate(model, x, trials$y)$rmse, sqrt(mean(residuals(model)^2)))
model <- linear(data.frame(y = trials$a, z = trials$b), trials$y)
same(predict(model, cbind(z = x[, 2], y = x[, 1])), predict(model, x))

a <- trials$a
model <- linear(y ~ a + b, trials)
refused(predict(model, trials["b"]), "`newdata` has no column \"a\"")
refused(predict(linear(trials$y ~ trials$a), trials), "`newdata` has no column \"trials\"")
refused(linear(cbind(a = a, a = a^2), trials$y), "Two columns are named \"a\"")
refused(predict(model, new_data = fresh), "no option \"new_data\"")
refused(predict(model, fresh, level = 95), "`level` is 95")
refused(predict(model, fresh, type = "prob"), "predicts numbers")
refused(predict(model, transform(fresh, a = "high")), "make it NA")
refused(predict(linear(x, trials$y), x[1, ]), "`x` had 2 columns, but `newdata` has 1")
refused(linear(y ~ a + offset(b), trials), "`exposure`")
refused(linear(y ~ a + (1 | wet), trials), "`group`")
refused(linear(day ~ a, trials), "Give it as numbers")
refused(linear(~a, trials), "no response")
refused(linear(y ~ I(a + 0i), trials), "not of a type")
refused(linear(y ~ I(a / 0), trials), "data, row 1")
refused(linear(x, trials$y[-1]), "120 rows, but `y` has 119")
refused(linear(y ~ a, trials, group = "subject"), "`group` must be the name of a column")
refused(linear(y ~ a, trials, max_weight = 5), "Did you mean \"max_weights\"")
refused(linear(y ~ a, trials, seed = NA), "`seed` holds NA")
refused(linear(y ~ a, trials, threads = 0), "`threads` is \"0\"")
warned(linear(y ~ a, trials, population = 9), "`population`")
