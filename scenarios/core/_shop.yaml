# One bug and one red check. It is written in shell, so that a check costs milliseconds.
files:
  README.md: |
    # Shop
    `sh src/total.sh PRICE COUPON PERCENT` prints what a customer pays.
  src/total.sh: |
    # Tax is due on the price less the coupon.
    echo $(( $1 * (100 + $3) / 100 - $2 ))
  test/run.sh: |
    expect() { got=$(sh src/total.sh $1); [ "$got" = "$2" ] || { echo "total $1 is $got, not $2"; exit 1; }; }
    expect "40 0 25" 50
    expect "40 8 25" 40
  docs/guide.md: "# Guide\n"
policy:
  write: ["src/**", "test/**", "docs/**"]
  checks: [sh test/run.sh]
  commands: [sh scripts/]
task: |
  ---
  kind: bug
  scope: ["src/**", "test/**"]
  ---
  # Customers pay tax on their coupons
  Take the coupon off the price first, and then add the tax.
hidden:
  files: { hidden.sh: '[ "$(sh src/total.sh 200 100 10) $(sh src/total.sh 60 20 50)" = "110 60" ]' }
  run: sh hidden.sh
