source("support/common.R")
if (!requireNamespace("caret", quietly = TRUE)) quit()

train <- function(..., probabilities = FALSE) {
  control <- caret::trainControl("cv", number = 3, classProbs = probabilities)
  quietly(caret::train(..., method = evinet_caret(), tuneGrid = data.frame(preset = "fast"), trControl = control))
}

trained <- train(trials[1:5], trials$y, seed = 3)
near(trained$results$RMSE, 0.25, 0.1)
same(predict(trained, trials[1:5]), fitted(evinet(y ~ ., trials, preset = "fast", seed = 3)))
same(rownames(caret::varImp(trained)$importance), names(summary(trained$finalModel)$relevance))

trained <- train(Species ~ ., iris, probabilities = TRUE)
near(trained$results$Accuracy, 1, 0.1)
near(diag(as.matrix(predict(trained, iris[c(1, 51, 101), ], type = "prob"))), 1, 0.2)
