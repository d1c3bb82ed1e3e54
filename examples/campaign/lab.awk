#!/usr/bin/awk -f
# A made-up laboratory for docs/campaigns.md. It reads what `evinet suggest` writes, and prints each run with its yield
# and impurity in percent. The product forms and then decays, both faster with heat, at rates that the solvent changes.
BEGIN {
  FS = ","
  forms["water"] = 0.5; forms["ethanol"] = 1; forms["toluene"] = 0.8
  decays["water"] = 1.5; decays["ethanol"] = 1.2; decays["toluene"] = 0.5
}
NR > 1 {
  temp = $1; hours = $2; solvent = $3
  up = forms[solvent] * 0.6 * exp((temp - 70) / 22)
  down = decays[solvent] * 0.05 * exp((temp - 70) / 14)
  product = 100 * up / (up - down) * (exp(-down * hours) - exp(-up * hours))
  impurity = 100 - product - 100 * exp(-up * hours)
  error = sin(1000 * temp + 777 * hours)  # The same in every awk, as rand() is not.
  printf "%s,%s,%s,%.1f,%.1f\n", temp, hours, solvent, product * (1 + error / 100), impurity * (1 - error / 50)
}
