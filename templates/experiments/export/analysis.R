# Reproduce the verdict: print every difference between two arms, b less a, as report.json has it.
#
# Run `Rscript analysis.R` in this folder. It needs no package.
#
# The errors leave out one member at a time (the jackknife), because a member's thumbs are not independent.
# An empty cell means too little data, or tied arms. `claimed` is 1 for a difference that the verdict counts.
# The verdict itself goes to standard error.

arms <- c({{ quoted_arms|safe }})
rankers <- setNames(c({{ quoted_rankers|safe }}), arms)
always_valid <- {{ report.always_valid|yesno:"TRUE,FALSE" }} # or else t tests, with Holm's correction
needs_both <- {{ needs_both|yesno:"TRUE,FALSE" }} # whether a difference must also hold with everyone's answers
fewest <- if (needs_both) 2 else 30 # raters for an always-valid test
planned <- {{ report.planned_raters|safe }}
alpha <- 0.05
pairs <- combn(arms, 2, simplify = FALSE)

always_valid_p <- function(t, n) {
  share <- alpha / length(pairs)
  spread <- n * (-2 * log(share) + log(1 - 2 * log(share))) / planned + 1
  if (n < fewest || (n < 30 && spread^(n - 1) <= share^-2)) return(NA)
  tail <- if (n < 30) ((n - 1 + t^2 / spread) / (n - 1 + t^2))^(n / 2) else exp(-t^2 * (1 - 1 / spread) / 2)
  min(1, length(pairs) * sqrt(spread) * tail)
}

analyse <- function(rows) {
  member <- factor(rows$member)
  arm <- factor(rows$arm, levels = arms)
  thumbs <- table(member, arm)
  ups <- table(member[rows$up == "1"], arm[rows$up == "1"])
  n <- nlevels(member)

  precision <- function(x) sum(ups[, x]) / sum(thumbs[, x])
  shifts <- function(x) (sum(ups[, x]) - ups[, x]) / (sum(thumbs[, x]) - thumbs[, x]) - precision(x)
  is_thin <- function(x) sum(thumbs[, x] > 0) < if (sum(shifts(x)^2) > 1e-24) min(10, n / 2) else 30

  compare <- function(pair) {
    a <- pair[1]
    b <- pair[2]
    difference <- precision(b) - precision(a)
    se <- sqrt((n - 1) / n * sum((shifts(b) - shifts(a))^2))
    if (!isTRUE(se > 1e-12)) se <- NA
    t <- abs(difference) / se
    untested <- is.na(se) || is_thin(a) || is_thin(b)
    p_value <- if (untested) NA else if (always_valid) always_valid_p(t, n) else 2 * pt(-t, n - 1)
    data.frame(a, b, difference, se, p_value)
  }

  result <- do.call(rbind, lapply(pairs, compare))
  # A test that could not be made still counts in the correction.
  if (!always_valid) result$p_value <- p.adjust(result$p_value, "holm", n = length(pairs))
  result
}

rows <- read.csv("thumb_details.csv", colClasses = "character", na.strings = character(), encoding = "UTF-8")
result <- analyse(rows[rows$with_exclusions == "1", ])
claimed <- result$p_value < alpha
if (needs_both) {
  everyone <- analyse(rows[rows$without_exclusions == "1", ])[c("difference", "se", "p_value")]
  claimed <- claimed & everyone$p_value < alpha & everyone$difference * result$difference > 0
  result[paste0("everyone_", names(everyone))] <- everyone
}
result$claimed <- as.integer(claimed %in% TRUE)
write.csv(result, na = "", quote = FALSE, row.names = FALSE)

leads <- result[result$claimed == 1 & rankers[result$a] != rankers[result$b], ]
better <- ifelse(leads$difference > 0, leads$b, leads$a)
winners <- Filter(function(x) x %in% better && sum(better == x) == sum(rankers != rankers[x]), arms)
verdict <- if (nrow(leads)) "no single winner" else "no difference found"
message("Verdict: ", if (length(winners)) paste(winners[1], "wins") else verdict)
