# Writes twelve real tables on which nothing in Evinet was tuned, for bench/tables.py. They come with R, MASS and caret,
# whose help pages credit their authors. Never tune on them.
#
#   Rscript bench/untuned_tables.R untuned && python bench/tables.py --data untuned
folder <- commandArgs(trailingOnly = TRUE)[1]
dir.create(folder, showWarnings = FALSE)
data(Sacramento, cars, tecator, BloodBrain, segmentationData, mdrr, dhfr, scat, package = "caret")

# The target comes first. Names, other measures of the target and the authors' own splits are left out.
entry <- function(table, target, drop = NULL) table[c(target, setdiff(names(table), c(target, drop)))]
tables <- list(
  boston = entry(MASS::Boston, "medv"),
  cpus = entry(MASS::cpus, "perf", c("name", "estperf")),
  quakes = entry(datasets::quakes, "mag"),
  sacramento = entry(Sacramento, "price"),
  cars = entry(cars, "Price"),
  tecator = data.frame(fat = endpoints[, 2], absorp),
  bloodbrain = data.frame(logBBB, bbbDescr),
  segmentation = entry(segmentationData, "Class", c("Cell", "Case")),
  mdrr = data.frame(mdrrClass, mdrrDescr),
  dhfr = entry(dhfr, "Y"),
  scat = entry(scat, "Species"),
  birthwt = entry(transform(MASS::birthwt, low = factor(low, labels = c("no", "yes"))), "low", "bwt")
)

set.seed(1)
save_as <- function(table, name) write.csv(table, file.path(folder, paste0(name, ".csv")), row.names = FALSE, na = "")
for (name in names(tables)) {
  save_as(tables[[name]], name)
  save_as(data.frame(fold = sample(seq_len(nrow(tables[[name]])) %% 5)), paste0(name, ".folds"))
}
save_as(data.frame(
  name = names(tables),
  target = sapply(tables, function(table) names(table)[1]),
  task = sapply(tables, function(table) if (is.numeric(table[[1]])) "regression" else "classification"),
  folds_run = 5
), "index")
