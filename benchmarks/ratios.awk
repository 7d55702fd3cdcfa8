# Reads lines of "release|new VALUE NAME". For each name it prints both medians, and the median and the
# range of the ratios of new to release, taken round by round so that a slow minute falls on both.

function refuse(message) {
  print "ratios.awk: " message >"/dev/stderr"
  refused = 1
  exit 1
}

# Sorts the values too.
function median(values, count,    i, j, value) {
  for (i = 2; i <= count; i++) {
    value = values[i]
    for (j = i; j > 1 && values[j - 1] > value; j--) values[j] = values[j - 1]
    values[j] = value
  }
  return (values[int((count + 1) / 2)] + values[int(count / 2) + 1]) / 2
}

{
  name = $0
  sub(/^[^ ]+ [^ ]+ /, "", name)
  if ($2 !~ /^[0-9.]+(e[-+]?[0-9]+)?$/) refuse("\"" $0 "\" holds no figure")
  if (!(name in known)) known[names[++total] = name]
  costs[name, $1, ++rounds[name, $1]] = $2 + 0
}

END {
  if (refused) exit 1
  if (total == 0) refuse("nothing was measured")
  for (n = 1; n <= total; n++) {
    name = names[n]
    count = rounds[name, "new"]
    if (count != rounds[name, "release"]) refuse("only one build measured " name)
    judged = name !~ /^\(/
    for (i = 1; i <= count; i++) {
      before[i] = costs[name, "release", i]
      after[i] = costs[name, "new", i]
      if (judged && before[i] * after[i] == 0) refuse(name " is 0")
      ratios[i] = before[i] > 0 ? after[i] / before[i] : 0
    }
    ratio = median(ratios, count)
    printf "%-46s release %9.4g  new %9.4g", name, median(before, count), median(after, count)
    if (ratios[1] > 0) printf "  x%.3f (%.2f-%.2f)", ratio, ratios[1], ratios[count]
    print (judged && ratio > 1.05 ? "  SLOWER" : "")
  }
}
