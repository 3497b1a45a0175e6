# Reproduce the verdict: print every difference between two arms, b less a, as report.json has it.
#
# Run `Rscript analysis.R` in this folder. It needs no package.
#
# The errors leave out one member at a time (the jackknife), because a member's thumbs are not independent.
# An empty cell means too little data, or tied arms. `claimed` is 1 for a difference that the verdict counts.
# The verdict itself goes to standard error.
# If a panel showed counts, the arms are compared without them, and a last row has the effect of counts.

arms <- c({{ quoted_arms|safe }})
rankers <- setNames(c({{ quoted_rankers|safe }}), arms)
always_valid <- {{ report.always_valid|yesno:"TRUE,FALSE" }} # or else t tests, with Holm's correction
needs_both <- {{ needs_both|yesno:"TRUE,FALSE" }} # whether a difference must also hold with everyone's answers
fewest <- if (needs_both) 2 else 30 # raters for an always-valid test
planned <- {{ report.planned_raters|safe }}
alpha <- 0.05
has_counts <- {{ report.counts|yesno:"TRUE,FALSE,FALSE" }}
# A contrast is a weight for each arm's precision.
pairs <- combn(arms, 2, function(x) list(a = x[1], b = x[2], weights = setNames(c(-1, 1), x)), simplify = FALSE)

always_valid_p <- function(t, n, tests) {
  share <- alpha / tests
  spread <- n * (-2 * log(share) + log(1 - 2 * log(share))) / planned + 1
  if (n < fewest || (n < 30 && spread^(n - 1) <= share^-2)) return(NA)
  tail <- if (n < 30) ((n - 1 + t^2 / spread) / (n - 1 + t^2))^(n / 2) else exp(-t^2 * (1 - 1 / spread) / 2)
  min(1, tests * sqrt(spread) * tail)
}

analyse <- function(rows, contrasts) {
  member <- factor(rows$member)
  arm <- factor(rows$arm, levels = unique(unlist(lapply(contrasts, function(x) names(x$weights)))))
  thumbs <- table(member, arm)
  ups <- table(member[rows$up == "1"], arm[rows$up == "1"])
  n <- nlevels(member)

  precision <- function(x) sum(ups[, x]) / sum(thumbs[, x])
  shifts <- function(x) (sum(ups[, x]) - ups[, x]) / (sum(thumbs[, x]) - thumbs[, x]) - precision(x)
  is_thin <- function(x) sum(thumbs[, x] > 0) < if (sum(shifts(x)^2) > 1e-24) min(10, n / 2) else 30

  compare <- function(contrast) {
    w <- contrast$weights
    difference <- sum(w * sapply(names(w), precision))
    se <- sqrt((n - 1) / n * sum(Reduce(`+`, lapply(names(w), function(x) w[[x]] * shifts(x)))^2))
    if (!isTRUE(se > 1e-12)) se <- NA
    t <- abs(difference) / se
    untested <- is.na(se) || any(sapply(names(w), is_thin))
    p_value <- if (untested) NA else if (always_valid) always_valid_p(t, n, length(contrasts)) else 2 * pt(-t, n - 1)
    data.frame(a = contrast$a, b = contrast$b, difference, se, p_value)
  }

  result <- do.call(rbind, lapply(contrasts, compare))
  # A test that could not be made still counts in the correction.
  if (!always_valid) result$p_value <- p.adjust(result$p_value, "holm", n = length(contrasts))
  result
}

conclude <- function(rows, contrasts) {
  result <- analyse(rows[rows$with_exclusions == "1", ], contrasts)
  claimed <- result$p_value < alpha
  if (needs_both) {
    everyone <- analyse(rows[rows$without_exclusions == "1", ], contrasts)[c("difference", "se", "p_value")]
    claimed <- claimed & everyone$p_value < alpha & everyone$difference * result$difference > 0
    result[paste0("everyone_", names(everyone))] <- everyone
  }
  result$claimed <- as.integer(claimed %in% TRUE)
  result
}

# The lead of num-item-apps over the mean of the other arms with counts, less that lead without.
effect_of_counts <- function(rows) {
  most <- rankers == "num-item-apps"
  lead <- most / sum(most) - (!most) / sum(!most)
  weights <- setNames(c(lead, -lead), c(paste(arms, "counts"), paste(arms, "panel")))
  rows$arm <- paste(rows$arm, rows$page)
  conclude(rows, list(list(a = "without counts", b = "with counts", weights = weights)))
}

rows <- read.csv("thumb_details.csv", colClasses = "character", na.strings = character(), encoding = "UTF-8")
result <- conclude(rows[rows$page != "counts", ], pairs)
write.csv(rbind(result, if (has_counts) effect_of_counts(rows)), na = "", quote = FALSE, row.names = FALSE)

leads <- result[result$claimed == 1 & rankers[result$a] != rankers[result$b], ]
better <- ifelse(leads$difference > 0, leads$b, leads$a)
winners <- Filter(function(x) x %in% better && sum(better == x) == sum(rankers != rankers[x]), arms)
verdict <- if (nrow(leads)) "no single winner" else "no difference found"
message("Verdict: ", if (length(winners)) paste(winners[1], "wins") else verdict)
