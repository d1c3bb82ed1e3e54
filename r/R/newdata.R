# The rows that a model is asked about.

# The columns of `newdata` as the model knows them, or the training rows if it is NULL. With `targets` TRUE the response
# is needed, and with NA it is taken if it is there.
model_columns <- function(object, newdata, targets = FALSE, y = NULL) {
  if (is.null(newdata)) {
    if (is.null(object$frame)) refuse("This model does not keep its training data. Give `newdata`.")
    return(object$frame)
  }
  frame <- as_frame(newdata, "newdata")
  if (!is.null(object$terms)) {
    if (is.na(targets)) targets <- all(all.vars(object$terms[[2]]) %in% names(frame))
    frame <- formula_columns(object, frame, targets && is.null(y))
  } else {
    if (!is.null(object$positions) && !(object$named && has_names(newdata))) {
      if (length(frame) != length(object$positions)) {
        refuse("`x` had ", length(object$positions), " columns, but `newdata` has ", length(frame), ".")
      }
      names(frame) <- object$positions
    }
    frame <- flattened(frame)
    unusable <- is.na(kinds_of(frame)) & !names(frame) %in% names(object$kinds)
    if (any(unusable)) frame <- frame[!unusable]
  }
  if (!is.null(y)) {
    y <- flattened(as_frame(y, "y"))
    if (nrow(y) != nrow(frame) || length(y) != length(object$targets)) {
      refuse("`y` needs a row for each row of `newdata`, and a column for each target.")
    }
    frame[object$targets] <- if (setequal(names(y), object$targets)) y[object$targets] else y
  }
  frame
}

model_table <- function(object, frame) as_table(frame, "newdata", c(character(), object$kinds))
