# A model for caret::train().

evinet_caret <- function() {
  list(
    label = "Evinet",
    library = "evinet",
    type = c("Regression", "Classification"),
    parameters = data.frame(parameter = "preset", class = "character", label = "Preset"),
    grid = function(x, y, len = NULL, search = "grid") data.frame(preset = "default"),
    sort = identity,
    fit = function(x, y, wts, param, lev, last, classProbs, ...) {
      evinet(x, y, weights = wts, preset = as.character(param$preset), ...)
    },
    predict = function(modelFit, newdata, submodels = NULL) predict(modelFit, newdata),
    prob = function(modelFit, newdata, submodels = NULL) as.data.frame(predict(modelFit, newdata, type = "prob")),
    levels = function(x) levels(x$classes),
    varImp = function(object, ...) data.frame(Overall = summary(object)$relevance)
  )
}
