# Newer Nodes preload nothing into the parent of `node --test`, so a run that finds no file would go unnoticed.

for belay_word; do
  case $belay_word in
  --test) printf '{"event":"begin","runner":"node:test"}\n{"event":"end"}\n' >"$BELAY_REPORTS/node.parent" ;;
  -*) ;;
  *.js | *.cjs | *.mjs | *.ts | /*) break ;;
  esac
done
