# Surefire always writes reports. This only filters reruns and lets the other modules go on after one fails.

for belay_word; do
  case $belay_word in
  -DskipTests | -DskipTests=true | -Dmaven.test.skip | -Dmaven.test.skip=true) return 0 ;;
  test | package | integration-test | verify | install | surefire:test) belay_runs_tests=yes ;;
  esac
done
[ -n "$belay_runs_tests" ] || return 0

for belay_word; do
  shift
  case $belay_word in
  -ff | --fail-fast | -Dsurefire.skipAfterFailureCount=*) ;;
  *) set -- "$@" "$belay_word" ;;
  esac
done
read -r belay_only <"$BELAY_PROBES/only/maven"
case " $* " in *" -Dtest="*) belay_only= ;; esac
[ -n "$belay_only" ] && set -- "-Dtest=$belay_only" -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false "$@"

claim maven
exec "$belay_program" --fail-at-end "$@"
