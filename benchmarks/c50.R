# Rscript c50.R TRAIN.csv [TEST.csv]; with TEST.csv, prints the accuracy and the leaves.
files <- commandArgs(trailingOnly = TRUE)
read <- function(file) read.csv(file, na.strings = "", stringsAsFactors = TRUE)
train <- read(files[1])
model <- C50::C5.0(train[names(train) != "class"], train$class)
if (length(files) > 1) {
  test <- read(files[2])
  cat(mean(as.character(predict(model, test)) == test$class), model$size, "\n")
}
