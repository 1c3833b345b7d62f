# Scores held-out rows with rpart or C5.0: Rscript peers.R LEARNER TRAINING.csv HELD.csv OUT.csv [COST]
# The target is the column y, 0 or 1. COST is that of calling a 1 a 0. Prints the number of leaves.
arguments <- commandArgs(trailingOnly = TRUE)
training <- read.csv(arguments[2], na.strings = "")
rows <- rbind(training, read.csv(arguments[3], na.strings = ""))
rows[] <- lapply(rows, function(column) if (is.character(column)) factor(column) else column)
rows$y <- factor(rows$y)
held <- rows[-seq_len(nrow(training)), ]
training <- rows[seq_len(nrow(training)), ]
cost <- if (length(arguments) > 4) as.numeric(arguments[5]) else 1
losses <- matrix(c(0, cost, 1, 0), 2, dimnames = list(c("0", "1"), c("0", "1")))  # a row for each actual class
set.seed(0)

if (arguments[1] == "c50") {
    model <- C50::C5.0(y ~ ., training, costs = t(losses))
    given <- as.integer(as.character(predict(model, held)))
    leaves <- model$size
} else {
    settings <- if (arguments[1] == "rpart_default") rpart::rpart.control() else rpart::rpart.control(cp = 0, minsplit = 5)
    model <- rpart::rpart(y ~ ., training, parms = list(loss = losses), control = settings)
    if (arguments[1] == "rpart_min") {
        model <- rpart::prune(model, cp = model$cptable[which.min(model$cptable[, "xerror"]), "CP"])
    }
    given <- if (cost == 1) predict(model, held)[, "1"] else as.integer(as.character(predict(model, held, type = "class")))
    leaves <- sum(model$frame$var == "<leaf>")
}
writeLines(format(given, digits = 17), arguments[4])
cat(leaves)
